package trees

import (
	"fmt"
	"math"
	"strconv"

	"github.com/baum-pipelines/baum/plugins/blame"
)

// Brief describes a tree in a few words.
func Brief(tree any) string {
	switch v := tree.(type) {
	case nil:
		return "null"
	case string:
		return blame.Quote(v)
	case float64:
		return FormatNumber(v)
	case *Reference:
		return "a " + NounOf(v.Type)
	case Product:
		return "a " + v.Noun()
	case map[string]any:
		return "an object"
	}
	if items, ok := Items(tree); ok {
		return fmt.Sprintf("a list of %d", len(items))
	}
	return fmt.Sprint(tree)
}

// FormatNumber writes every digit that a number needs, and no more.
func FormatNumber(v float64) string { return string(AppendNumber(nil, v)) }

// AppendNumber is [FormatNumber] into a buffer.
func AppendNumber(dst []byte, v float64) []byte {
	switch size := math.Abs(v); {
	case math.IsInf(v, 1):
		return append(dst, "inf"...)
	case math.IsInf(v, -1):
		return append(dst, "-inf"...)
	case size != 0 && (size < 1e-5 || size >= 1e21):
		return strconv.AppendFloat(dst, v, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, 64)
}
