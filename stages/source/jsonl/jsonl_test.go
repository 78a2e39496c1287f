package jsonl_test

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/jsonl"
	"github.com/baum-pipelines/baum/stages/source/sourcetest"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// cells spells a file's columns. It asks for those whose names start with x as numbers.
func cells(file table.File, err error) string {
	var requests []table.Request
	for i, field := range file.Fields {
		requests = append(requests, table.Request{Field: i, Numbers: field.Name[0] == 'x'})
	}
	var texts []string
	if err == nil {
		err = file.Parts[0].Read(requests, func(_ int, columns []*data.Column) error {
			for i, c := range columns {
				own := make([]string, c.Len())
				for row := range own {
					own[row] = c.Text(row)
				}
				texts = append(texts, file.Fields[i].Name+"="+strings.Join(own, "|"))
			}
			return nil
		})
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return strings.Join(texts, " ")
}

func TestAWholeText(t *testing.T) {
	for text, want := range map[string]string{
		"{\"x\":1,\"s\":\"\\u00e9\"}\n\n{\"on\":true,\"x\":null}\r\n{\"x\":\"2.5\",\"on\":false}": "x=1||2.5 s=é|| on=|true|false",
		"\ufeff[{\"x\": 1},\n {\"x\": true}]":                                                     "x=1|1",
		`{"id":12345678901234567891}`:                                                             "id=12345678901234567891",
		`[{"x":[1,2]},{},{"x":[3,null]}]`:                                                         "x=1|2|||3|",
		`[{"x":[1,2]},{"x":[3]}]`:                                                                 `error: row 2, column "x": the list has 1 values, where others have 2`,
		"{\"x\":1}\n\n{\"x\":\"one\"}":                                                            `error: line 3, column "x": "one" is not a number`,
		"{\"x\":1}\n{\"x\":":                                                                      "error: line 2 is not JSON",
		`{"x":1,"x":2}`:                                                                           `error: has the key "x" twice`,
		`[{"x":1},2]`:                                                                             "error: row 2 must be an object",
	} {
		sourcetest.Check(t, cells(jsonl.Describe([]byte(text))), want)
	}
}

func TestAStreamKeepsItsFirstKeysHoweverItsLinesArrive(t *testing.T) {
	const text = "\n{\"x\":1}\n{\"late\":1,\"x\":2}\n{}"
	var atOnce, slowly []string
	into := func(batches *[]string) func(table.File) error {
		return func(file table.File) error {
			*batches = append(*batches, cells(file, nil))
			return nil
		}
	}
	if err := jsonl.Stream(strings.NewReader(text+"\n"), into(&atOnce)); err != nil {
		t.Fatal(err)
	}
	if err := jsonl.Stream(iotest.OneByteReader(strings.NewReader(text)), into(&slowly)); err != nil {
		t.Fatal(err)
	}
	sourcetest.Check(t, strings.Join(atOnce, ";"), "x=1|2|")
	sourcetest.Check(t, strings.Join(slowly, ";"), "x=1;x=2;x=")
}
