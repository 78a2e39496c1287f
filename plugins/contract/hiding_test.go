package contract_test

import (
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/contract"
)

func TestAPluginsBlockHidesABuiltInOne(t *testing.T) {
	builtIn := contract.Registry{{Kind: "model", Type: "beta", Help: "built in"}}
	all := builtIn.Plus(&contract.Declaration{Kind: "model", Type: "wald"}, &contract.Declaration{Kind: "model", Type: "beta", Help: "own"})
	if found := all.Find("model", "beta"); found.Help != "own" || !found.Hides || all.Find("model", "wald").Hides {
		t.Errorf("the registry finds %+v", found)
	}
	if !slices.Equal(all.Types("model"), []string{"beta", "wald"}) || builtIn[0].Help != "built in" {
		t.Error("want each type once, and the first registry as it was:", all.Types("model"))
	}
}
