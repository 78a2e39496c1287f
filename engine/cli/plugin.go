package cli

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"text/template"

	"github.com/spf13/cobra"
	"golang.org/x/mod/modfile"
)

const modulePath = "github.com/baum-pipelines/baum"

//go:embed scaffold
var scaffold embed.FS

func pluginCommand() *cobra.Command {
	var checkout string
	create := &cobra.Command{
		Use: "new NAME", Short: "Write a Go module for a new model", Args: cobra.ExactArgs(1),
		Long:    "Writes the folder NAME, with a density, its test and a pipeline that uses it. It builds against a checkout of baum.",
		Example: "  baum plugin new weibull --checkout ~/src/baum\n  cd weibull && go test && go build && baum run",
		RunE: func(c *cobra.Command, names []string) error {
			if err := writePlugin(names[0], cmp.Or(checkout, findCheckout())); err != nil {
				return err
			}
			fmt.Fprintf(c.OutOrStdout(), "Wrote %s.\nNext: cd %[1]s && go test && go build && baum run\n", names[0])
			return nil
		},
	}
	create.Flags().StringVar(&checkout, "checkout", "", "the `folder` of baum's source (default: the one that this baum was built in, or lies in)")
	c := &cobra.Command{Use: "plugin", Short: "Start a plugin of your own"}
	c.AddCommand(create)
	return c
}

func findCheckout() string {
	_, source, _, _ := runtime.Caller(0)
	executable, _ := os.Executable()
	for _, dir := range []string{filepath.Join(source, "..", "..", ".."), filepath.Dir(executable), "."} {
		if text, _ := os.ReadFile(filepath.Join(dir, "go.mod")); modfile.ModulePath(text) == modulePath {
			return dir
		}
	}
	return ""
}

func writePlugin(folder, checkout string) error {
	name := filepath.Base(folder)
	if !regexp.MustCompile(`^[a-z][a-z0-9_]*$`).MatchString(name) {
		return usageError{fmt.Errorf("a plugin's name has small letters, digits and _, and %q does not", name)}
	}
	files, err := moduleFiles(name, checkout)
	if err != nil {
		return err
	}
	suffix := map[string]string{"windows": ".exe"}[runtime.GOOS]
	for _, t := range template.Must(template.ParseFS(scaffold, "scaffold/*")).Templates() {
		var text bytes.Buffer
		err = cmp.Or(err, t.Execute(&text, map[string]string{"Name": name, "Suffix": suffix}))
		files[strings.TrimSuffix(t.Name(), ".tmpl")] = text.Bytes()
	}
	if err = cmp.Or(err, os.Mkdir(folder, 0o777)); err != nil {
		return err
	}
	for file, text := range files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(folder, file), text, 0o666))
	}
	return err
}

// moduleFiles starts from the checkout's own, so that the module builds with the same dependencies.
func moduleFiles(name, checkout string) (map[string][]byte, error) {
	text, _ := os.ReadFile(filepath.Join(checkout, "go.mod"))
	sums, _ := os.ReadFile(filepath.Join(checkout, "go.sum"))
	if modfile.ModulePath(text) != modulePath {
		return nil, usageError{errors.New("a plugin builds against baum's source; clone it, and name the folder with --checkout")}
	}
	module, parseErr := modfile.Parse("go.mod", text, nil)
	absolute, pathErr := filepath.Abs(checkout)
	if err := cmp.Or(parseErr, pathErr); err != nil {
		return nil, err
	}
	err := cmp.Or(module.AddModuleStmt(name), module.AddRequire(modulePath, "v0.0.0"), module.AddReplace(modulePath, "", absolute, ""))
	return map[string][]byte{"go.mod": modfile.Format(module.Syntax), "go.sum": sums}, err
}
