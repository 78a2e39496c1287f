package schema

import (
	"cmp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Verdict is the outcome of a condition.
type Verdict struct {
	Known, Holds bool
	Message      string
}

// Check works out a check.
func (s *Scope) Check(b *Block) (Verdict, hcl.Diagnostics) { return judge(b.body, s.context(b)) }

func judge(body *hclsyntax.Body, context *hcl.EvalContext) (Verdict, hcl.Diagnostics) {
	condition, message := body.Attributes["condition"], body.Attributes["error_message"]
	if condition == nil {
		return Verdict{}, nil
	}
	value, diagnostics := evaluate(condition.Expr, context)
	value, err := convert.Convert(value, cty.Bool)
	if err != nil || value.IsNull() {
		return Verdict{}, hcl.Diagnostics{Mistake(condition.Expr.Range(), "Invalid condition", "A condition must be true or false.")}
	}
	v := Verdict{Known: value.IsKnown(), Holds: value.IsKnown() && value.True()}
	if v.Holds {
		return v, diagnostics
	}
	if message != nil {
		text, mistakes := evaluate(message.Expr, context)
		diagnostics = append(diagnostics, mistakes...)
		_ = trees.Bind(treeOf(text), &v.Message) // Anything but text leaves the default.
	}
	v.Message = cmp.Or(v.Message, "The condition does not hold.")
	return v, diagnostics
}
