package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/disk"
)

// writeJUnit makes a test of each stage and each check, and of each error that is about neither.
func writeJUnit(path string, r *engine.Report) error {
	errors := map[string]*junit.Result{}
	for _, d := range r.Diagnostics {
		if d.Severity == "error" && errors[d.Address] == nil {
			errors[d.Address] = &junit.Result{Message: d.Summary + ": " + d.Detail}
		}
	}
	suite := junit.Testsuite{Name: "baum"}
	add := func(class, address, status string, seconds float64) {
		test := junit.Testcase{Name: address, Classname: class, Time: fmt.Sprintf("%.3f", seconds), Failure: errors[address]}
		delete(errors, address)
		if status == engine.Skipped {
			test.Skipped = &junit.Result{Message: "It was interrupted, or a stage that it needs did not finish."}
		}
		suite.AddTestcase(test)
	}
	total := 0.0
	for _, stage := range r.Stages {
		add("stage", stage.Address, stage.Status, stage.Seconds)
		total += stage.Seconds
	}
	for _, check := range r.Checks {
		add("check", "check."+check.Name, check.Status, 0)
	}
	for _, d := range r.Diagnostics {
		if d.Severity == "error" && errors[d.Address] != nil {
			suite.AddTestcase(junit.Testcase{Name: d.Summary, Classname: "pipeline", Failure: &junit.Result{Message: d.Detail}})
		}
	}
	if r.Status == engine.Interrupted {
		suite.AddTestcase(junit.Testcase{Name: "run", Classname: "pipeline", Error: &junit.Result{Message: "The run was interrupted."}})
	}
	var suites junit.Testsuites
	suite.Time = fmt.Sprintf("%.3f", total)
	suites.AddSuite(suite)
	return disk.Write(path, suites.WriteXML)
}

// holdsOnly reports whether writing a file there would lose nothing but an older one, which has a signature near its start.
func holdsOnly(path, signature string) bool {
	if disk.IsStream(path) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 2048))
	return len(start) == 0 || bytes.Contains(start, []byte(signature))
}
