package show

import (
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Summary gives a line for each parameter, and one for each state of a chain.
func Summary(results *trees.Reference) ([]drawing.Sheet, error) {
	var sheets []drawing.Sheet
	var classes []string
	estimates, _ := trees.Items(results.Attributes["estimates"])
	for _, item := range estimates {
		e := item.(map[string]any)
		if class := cell(e["class"]); len(classes) == 0 || class != classes[len(classes)-1] {
			heading := []string{"parameter", "", "estimate", "std. error", "2.5%", "97.5%"}
			classes, sheets = append(classes, class), append(sheets, drawing.Sheet{Title: titled("estimates", class), Lines: [][]string{heading}, Labels: 2})
		}
		line := []string{cell(e["parameter"]), cell(e["label"]), cell(e["estimate"]), cell(e["note"])}
		if e["standard_error"] != nil {
			line = append(line[:3], cell(e["standard_error"]), cell(e["lower"]), cell(e["upper"]))
		}
		sheets[len(sheets)-1].Lines = append(sheets[len(sheets)-1].Lines, line)
	}
	states, _ := trees.Items(results.Attributes["states"])
	for _, class := range classes {
		own := results.Attributes
		if byClass, ok := own["classes"].(map[string]any); ok {
			own, _ = byClass[class].(map[string]any)
		}
		if dwell, ok := trees.Items(own["dwell"]); ok {
			sheets = append(sheets, longRun(titled("in the long run", class), states, own["stationary"], dwell))
		}
	}
	return sheets, nil
}

func longRun(title string, states []any, stationary any, dwell []any) drawing.Sheet {
	sheet := drawing.Sheet{Title: title, Lines: [][]string{{"state", "stationary", "dwell"}}, Labels: 1}
	shares, known := trees.Items(stationary)
	if !known {
		shares = make([]any, len(states))
	}
	for i, state := range states {
		sheet.Lines = append(sheet.Lines, []string{cell(state), cell(shares[i]), cell(dwell[i])})
	}
	return sheet
}

func titled(title, class string) string {
	if class == "" {
		return title
	}
	return title + " of class " + class
}

func cell(tree any) string {
	if number, ok := tree.(float64); ok {
		return digits(number)
	}
	text, _ := tree.(string)
	return text
}
