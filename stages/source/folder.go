package source

import (
	"os"
	"path"
	"regexp"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
)

var notData = regexp.MustCompile(`(?i)(^|/)(readme|licen[cs]e|thumbs\.db|desktop\.ini)[^/]*$|\.(md|hcl|lock|crc)$`)

// passedOver lists the files of a folder that may hold data, and that a source does not read.
func passedOver(folder string, read []plugins.File) (names []string) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil
	}
	isRead := make(map[string]bool, len(read))
	for _, file := range read {
		isRead[file.Path] = true
	}
	// To find nothing is no mistake here.
	visible, _ := plugins.FindFiles(folder, "**")
	hidden, _ := plugins.FindFiles(folder, "**/_*"+path.Ext(read[0].Name))
	if path.Ext(read[0].Name) == "" { // These would be markers, such as _SUCCESS.
		hidden = nil
	}
	for _, file := range slices.Concat(visible, hidden) {
		if !isRead[file.Path] && !notData.MatchString(file.Name) {
			names = append(names, file.Name)
		}
	}
	return names
}
