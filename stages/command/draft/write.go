package draft

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

//go:embed *.hcl.tmpl
var templates embed.FS

// literal writes text, numbers or a list as HCL, so that no name can become an expression.
func literal(value any) string {
	const longest = 100
	switch value := value.(type) {
	case string:
		return string(hclwrite.TokensForValue(cty.StringVal(value)).Bytes())
	case []string:
		text, line := "", ""
		for _, name := range value {
			if line != "" && len(line)+len(name) > longest {
				text += "\n" + line
				line = ""
			}
			line += literal(name) + ", "
		}
		if text == "" {
			return "[" + strings.TrimSuffix(line, ", ") + "]"
		}
		return "[" + text + "\n" + line + "\n]"
	}
	return strings.ReplaceAll(fmt.Sprint(value), " ", ", ")
}

// Density refers to the model of one row.
func (d *draft) Density() string {
	if d.Joined() {
		return "model.row"
	}
	return "model." + d.Parts[0].Density
}

// Joined reports whether a row takes several densities.
func (d *draft) Joined() bool {
	return len(d.Parts) > 1 || d.Parts[0].Separate() && len(d.Parts[0].Features) > 1
}

// Plain reports whether the model is a gmm, which needs no block for its density.
func (d *draft) Plain() bool { return !d.Chain && !d.Follows && d.Density() == "model.gaussian" }

// seenFrom gives a path as a pipeline in a folder must spell it.
func seenFrom(folder, path string) string {
	from, fromErr := filepath.Abs(folder)
	to, toErr := filepath.Abs(path)
	relative, err := filepath.Rel(from, to)
	if cmp.Or(fromErr, toErr, err) != nil || path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.ToSlash(relative)
}

func (d *draft) write(output string) error {
	d.Path = seenFrom(filepath.Dir(output), d.Path)
	d.Metadata = seenFrom(filepath.Dir(output), d.Metadata)
	functions := template.FuncMap{"hcl": literal, "cells": func(line string) []string { return strings.Split(line, "\t") }}
	pipeline := template.Must(template.New("").Funcs(functions).ParseFS(templates, "*.hcl.tmpl"))
	var text bytes.Buffer
	if err := pipeline.ExecuteTemplate(&text, "main.hcl.tmpl", d); err != nil {
		return err
	}
	file, err := os.OpenFile(output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s already exists; move it, or name another file with --output", output)
	}
	if err != nil {
		return err
	}
	tidy := blankLines.ReplaceAll(bytes.TrimSpace(text.Bytes()), []byte("\n\n"))
	_, err = file.Write(hclwrite.Format(append(tidy, '\n')))
	return errors.Join(err, file.Close())
}

// The templates leave blank lines where they leave blocks out.
var blankLines = regexp.MustCompile(`\n{3,}`)
