package em

import (
	"os"
	"strconv"

	"github.com/baum-pipelines/baum/plugins/partition"
)

func T(name string, v float64) float64 {
	if x, err := strconv.ParseFloat(os.Getenv("T_"+name), 64); err == nil {
		return x
	}
	return v
}

var (
	Behind   = T("behind", 10)
	Flat     = T("flat", 0.2)
	Grow     = T("grow", 2)
	Memory   = T("memory", 8)
	Farthest = T("far", 3)
	Warm     = T("warm", 1)
	Retreats = T("retreats", 1)
	Short    = T("short", 10)
	Grown    = T("grown", 12)
	Patience = T("patience", 3)
	Budget   = T("budget", 2e9)
	Racers   = T("racers", 3)
	Level    = T("level", 16)
	Shy      = T("shy", 0.25)
	Keep     = T("keep", 0)
	Back     = T("back", 0.3)
	Debug    = T("debug", 0)
)

func init() { partition.Partners, partition.Scored = int(T("partners", 3)), int(T("scored", 2048)) }
