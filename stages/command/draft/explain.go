package draft

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// explain prints what was chosen, and why.
func (d *draft) explain(out io.Writer, output string) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if choices := d.Choices(); len(choices) > 0 {
		fmt.Fprintln(w, "Column\tRole\tWhy")
		for _, line := range choices {
			fmt.Fprintln(w, line)
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "Wrote %s: %s.\n", output, d.Purpose())
	if len(d.Missing) > 0 && !d.given("missing") {
		fmt.Fprintf(w, "It takes %s for missing values (--missing names others).\n", literal(d.Missing))
	}
	if d.Follows {
		for _, p := range slices.DeleteFunc(slices.Clone(d.Parts), func(p part) bool { return p.Link != "" }) {
			fmt.Fprintf(w, "A %s density cannot follow covariates, so %s will not.\n", p.Density, listed(p.Features))
		}
	}
	if walks := where(d.walks, func(c *column) bool { return c.role == feature && c.expression == "" }); len(walks) > 0 {
		fmt.Fprintf(w, "These wander as prices do: %s. If they are, name them in --returns.\n", listed(namesOf(walks)))
	}
	fmt.Fprintln(w, "To choose otherwise: --model, --features, --covariates, --density, --label, --sequence, --order, --transcript.")
	next := "baum run"
	if output != "main.hcl" {
		next += " " + output
	}
	fmt.Fprintf(w, "Next: %s --report report.html\n", next)
	return w.Flush()
}

// Choices has a line, with tabs between its cells, for each set of columns that were treated alike.
func (d *draft) Choices() []string {
	var treatments []string
	names := map[string][]string{}
	for _, role := range []string{sequence, order, label, transcript, weight, feature, covariate, leftOut} {
		for _, c := range d.with(role) {
			treatment := strings.TrimSuffix(role+": "+c.density, ": ") + "\t" + c.why
			if names[treatment] == nil {
				treatments = append(treatments, treatment)
			}
			names[treatment] = append(names[treatment], c.name)
		}
	}
	for i, treatment := range treatments {
		treatments[i] = listed(names[treatment]) + "\t" + treatment
	}
	return treatments
}

// listed gives the first few names, with no character that a terminal or a comment would obey.
func listed(names []string) string {
	const longest = 60
	var text string
	for i, name := range names {
		if i > 0 && len(text)+len(name) > longest {
			return fmt.Sprintf("%s and %d more", text, len(names)-i)
		}
		if strings.ContainsFunc(name, func(r rune) bool { return r == ',' || !unicode.IsPrint(r) }) {
			name = strconv.Quote(name)
		}
		if i > 0 {
			text += ", "
		}
		text += name
	}
	return text
}

// Purpose says what the pipeline does.
func (d *draft) Purpose() string {
	switch {
	case d.Model == "network":
		return fmt.Sprintf("it learns to find the words of %q", d.Transcript)
	case d.Tagged:
		return fmt.Sprintf("it tags each row of a sequence with %q", d.Label)
	case d.Classify:
		return fmt.Sprintf("it predicts the %d classes of %q", d.Classes, d.Label)
	case d.Model == "autoregression":
		return "it predicts each row from those before it, with a rule for each state"
	case d.Chain:
		return "the rows follow each other, so it looks for states"
	case d.Follows:
		return fmt.Sprintf("it explains %s by %s, and looks for groups that differ in how", listed(d.Features), listed(d.Covariates))
	case d.Compare:
		return fmt.Sprintf("it looks for groups, and compares them with %q", d.Label)
	}
	return "it looks for groups among the rows (--model hmm takes them as a series)"
}

// Size names what the sweep varies.
func (d *draft) Size() string {
	if d.Chain {
		return "states"
	}
	return "components"
}
