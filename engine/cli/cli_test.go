package cli

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/schema"
)

func TestTheCacheIsTheFlagsOrTheEnvironmentsOrBesideThePipeline(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct{ flag, environment, path, want string }{
		{"flag", "environment", dir, "flag"},
		{"", "environment", dir, "environment"},
		{"", "", dir, filepath.Join(dir, ".baum")},
		{"", "", filepath.Join(dir, "main.hcl"), filepath.Join(dir, ".baum")},
	} {
		t.Setenv("BAUM_CACHE", c.environment)
		f := pipelineFlags{cache: c.flag}
		if got := f.locate([]string{c.path}); got != cache.Dir(c.want) || f.Store == nil {
			t.Errorf("%v gives %v", c, got)
		}
	}
}

func TestSenselessLimitsAreRefused(t *testing.T) {
	for limits, want := range map[Limits]string{{Jobs: -1}: "--jobs", {Jobs: 5000}: "--jobs", {Memory: "12"}: "--memory", {Memory: "much"}: "--memory"} {
		if err := limits.Apply(""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v", limits, err)
		}
	}
}

func TestJUnitCountsAnErrorThatBelongsToNoStage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results.xml")
	r := engine.NewReport(nil)
	r.Add(engine.Invalid, schema.Placeless("Invalid output", "a < b"))
	if err := writeJUnit(path, r); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	var suites junit.Testsuites
	if err := xml.Unmarshal(text, &suites); err != nil || suites.Tests != 1 || suites.Failures != 1 {
		t.Errorf("%v: %s", err, text)
	}
	if !holdsOnly(path, "<testsuites") || holdsOnly(path, "<html") {
		t.Error("the file is not known by its signature")
	}
}
