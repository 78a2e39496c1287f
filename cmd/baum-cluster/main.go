// Command baum-cluster runs baum's pipelines on many machines, with Temporal and a bucket.
package main

import (
	"github.com/baum-pipelines/baum/engine/cluster"
	"github.com/baum-pipelines/baum/stages"
)

func main() { cluster.Main(stages.All()) }
