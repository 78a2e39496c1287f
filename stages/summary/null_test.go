package summary_test

import (
	"testing"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
)

func TestAMoveThatCannotBeMadeHasNoLine(t *testing.T) {
	const sequences, length = 60, 8
	r, set := chance.NewRandom(0), data.Set{Features: data.NumberFeatures("x"), Covariates: data.Named("z"), Starts: []int32{0}}
	for range sequences {
		moved := 1 + r.IntN(length)
		for row := range length {
			set.Values = append(set.Values, r.NormFloat64()+float64(4*min(1, row/moved)))
			set.CovariateValues = append(set.CovariateValues, r.NormFloat64())
		}
		set.Starts = append(set.Starts, int32(len(set.Values)))
	}
	emission := stagetest.Run(t, gaussian.Declaration, object{}).Product
	m := stagetest.Run(t, hmm.Declaration, object{"states": 2, "emission": emission, "topology": "left_to_right", "transitions_on": []string{"z"}})
	found := summarize(t, m.Product, data.NewOrigin(sequences*length).Adopt(set), object{"restarts": 1})
	if line, listed := found.lines[`transitions["z"][1][0]`]; listed {
		t.Errorf("the move back has the line %v", line)
	}
	if got := found.number(`transitions["z"][0][1]`, "standard_error"); !(0.05 < got && got < 0.4) {
		t.Errorf("the slope of about 50 moves has the standard error %v, want about 1/√50", got)
	}
}
