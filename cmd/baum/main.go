// Command baum trains generative models and makes decisions with them, from a pipeline written in HCL.
package main

import (
	"github.com/baum-pipelines/baum/engine/cli"
	"github.com/baum-pipelines/baum/stages"
)

func main() { cli.Main(stages.All()) }
