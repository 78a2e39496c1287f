package trees

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Field is one argument or result. It comes from a struct field's tags:
//
//	baum:"name,flag,..."  help:"…"  default:"4"  choices:"full diagonal"  range:"1 65536"
//
// An embedded struct, or a field with the flag inline, adds its own fields.
type Field struct {
	Name, Help string
	Noun       string // what an interface type stands for
	Default    string
	Choices    []string
	Range      []string // least and most
	Type       reflect.Type
	Fields     []Field // of a struct, or of a list's or map's structs

	Required bool
	Block    bool // written as a nested block
	Rest     bool // a map that takes every argument which has no field
	Seed     bool // filled in by the engine when left out
	Product  bool // the result that other stages receive when they refer to this struct
	Sparse   bool // left out of a tree while it is zero
	Large    bool // handed to HCL only when the pipeline mentions it
	Formulas bool // an object of expressions over row and previous, which arrives as a list of formula.Named

	index []int
}

var knownFields sync.Map

// FieldsOf lists the tagged fields of a struct, or of the structs that a pointer, list or map holds.
func FieldsOf(t reflect.Type) []Field {
	if known, ok := knownFields.Load(t); ok {
		return known.([]Field)
	}
	var fields []Field
	switch {
	case t.Implements(productType):
	case t.Kind() == reflect.Pointer, t.Kind() == reflect.Slice, t.Kind() == reflect.Map:
		fields = FieldsOf(t.Elem())
	case t.Kind() == reflect.Struct:
		for f := range t.Fields() {
			fields = append(fields, fieldsFrom(f)...)
		}
	}
	knownFields.Store(t, fields)
	return fields
}

func fieldsFrom(f reflect.StructField) []Field {
	tag, tagged := f.Tag.Lookup("baum")
	words := strings.Split(tag, ",")
	has := func(flag string) bool { return slices.Contains(words[1:], flag) }
	if has("inline") || f.Anonymous && !tagged {
		fields := slices.Clone(FieldsOf(f.Type))
		for i := range fields {
			fields[i].index = slices.Concat(f.Index, fields[i].index)
		}
		return fields
	}
	if !tagged {
		return nil
	}
	return []Field{{
		Name: words[0], Help: f.Tag.Get("help"), Noun: f.Tag.Get("noun"), Default: f.Tag.Get("default"),
		Choices: strings.Fields(f.Tag.Get("choices")), Range: strings.Fields(f.Tag.Get("range")),
		Type: f.Type, Fields: FieldsOf(f.Type), index: f.Index,
		Required: has("required"), Block: has("block"), Rest: has("rest"), Seed: has("seed"),
		Product: has("product"), Large: has("large"), Sparse: has("sparse"), Formulas: has("formulas"),
	}}
}

// IsRule reports whether the argument is an expression over row.
func (f Field) IsRule() bool { return f.Type == ruleType }

// Names lists the fields that users can name.
func Names(fields []Field) []string {
	var names []string
	for _, f := range fields {
		if f.Name != "" {
			names = append(names, f.Name)
		}
	}
	return names
}

// Describe names the field's type in the words of the language.
func (f Field) Describe() string { return cmp.Or(f.Noun, describe(f.Type)) }

func describe(t reflect.Type) string {
	switch {
	case t == ruleType:
		return "rule"
	case t.Implements(productType) && t.Kind() != reflect.Interface:
		return NounOf(t)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Slice:
		return "list(" + describe(t.Elem()) + ")"
	case reflect.Map:
		return "map(" + describe(t.Elem()) + ")"
	case reflect.Struct:
		return "object"
	case reflect.Int, reflect.Uint64:
		return "whole number"
	case reflect.Float64:
		return "number"
	case reflect.Interface:
		return "any"
	default:
		return t.Kind().String()
	}
}

// DefaultTree gives the default as a user would write it.
func (f Field) DefaultTree() any {
	if number, err := strconv.ParseFloat(f.Default, 64); err == nil {
		return number
	}
	if f.Default == "true" {
		return true
	}
	return f.Default
}
