package show

import (
	"fmt"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
)

type object = map[string]any

func check(t *testing.T, sheets []drawing.Sheet, want ...string) {
	t.Helper()
	var got []string
	for _, sheet := range sheets {
		got = append(got, fmt.Sprint(sheet.Title, ": ", sheet.Lines))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got %q, want %q", got, want)
	}
}

func sheetsOf(t *testing.T, trained *model.Trained) []drawing.Sheet {
	trained.Definition = &model.Definition{}
	sheets, err := Fit(&trees.Reference{Load: func() (trees.Product, error) { return trained, nil }})
	if err != nil {
		t.Fatal(err)
	}
	return sheets
}

func TestTheLastLabelRunsAcross(t *testing.T) {
	member := object{"mean": []float64{1.0 / 3, 2}, "covariance": []any{[]float64{1, 2}, []float64{3, 4}}, "freedom": 5.0}
	check(t, sheetsOf(t, &model.Trained{Features: data.NumberFeatures("a", "b"), Classes: []string{"c"}, Members: []object{member}}),
		"mean of class c: [[a b] [0.33333 2]]",
		"covariance of class c: [[feature a b] [a 1 2] [b 3 4]]",
		"freedom of class c: [[value] [5]]")
}

func TestALongAlphabetShowsItsLikeliestSymbols(t *testing.T) {
	letters := data.Feature{Name: "letter", Symbols: strings.Split("abcdefghijklm", "")}
	member := object{"p": []float64{1, 9, 2, 8, 3, 7, 4, 6, 5, 0, 0, 0, 10}}
	check(t, sheetsOf(t, &model.Trained{Features: []data.Feature{letters}, Members: []object{member}}),
		"p: [[likeliest symbols] [m 10 b 9 d 8 f 7 h 6 i 5 g 4 e 3]]")
}

func TestALongListRunsDownAndIsCutShort(t *testing.T) {
	sheet := sheetsOf(t, &model.Trained{Features: data.NumberFeatures("a"), Members: []object{{"p": make([]float64, 101)}}})[0]
	if len(sheet.Lines) != 101 || len(sheet.Lines[0]) != 2 || !strings.Contains(sheet.Title, "100 of 101 lines") {
		t.Errorf("%q has %d lines like %q", sheet.Title, len(sheet.Lines), sheet.Lines[0])
	}
}

func TestASummaryHasSheetsForEachClass(t *testing.T) {
	sheets, err := Summary(&trees.Reference{Attributes: object{
		"estimates": []any{
			object{"class": "a", "parameter": "mean", "label": "x", "estimate": 1.0, "standard_error": 0.5, "lower": 0.0, "upper": 2.0},
			object{"class": "b", "parameter": "mean", "label": "x", "estimate": 3.0, "note": "frozen"},
		},
		"states":  []any{"on", "off"},
		"classes": object{"b": object{"stationary": []float64{0.25, 0.75}, "dwell": []float64{2, 6}}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	check(t, sheets,
		"estimates of class a: [[parameter  estimate std. error 2.5% 97.5%] [mean x 1 0.5 0 2]]",
		"estimates of class b: [[parameter  estimate std. error 2.5% 97.5%] [mean x 3 frozen]]",
		"in the long run of class b: [[state stationary dwell] [on 0.25 2] [off 0.75 6]]")
}
