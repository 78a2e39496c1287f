package main

import (
	"testing"

	"github.com/baum-pipelines/baum/plugins/plugintest"
)

func TestKeepsThePromisesOfAModel(t *testing.T) {
	plugintest.Model(t, declaration, nil, map[string]any{"direction": 3, "concentration": 0.7})
}
