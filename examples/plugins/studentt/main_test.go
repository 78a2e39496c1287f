package main

import (
	"testing"

	"github.com/baum-pipelines/baum/plugins/plugintest"
)

func TestKeepsThePromisesOfAModel(t *testing.T) {
	plugintest.Model(t, declaration, map[string]any{"freedom": 3}, map[string]any{"location": 5, "scale": 0.5})
}
