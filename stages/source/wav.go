package source

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/stages/sound"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// WAV is source "wav".
var WAV = declare[wavArguments]("wav", "Reads WAV and RF64 files of 8 to 32 bits, floats, μ-law or A-law. Each is a sequence of the feature sample, from −1 to 1, with the column file.")

const (
	highestRate = 1 << 20
	widestRatio = 500 // between a file's rate and the source's
)

type wavArguments struct {
	table.Files
	Channels string `baum:"channels" default:"mix" choices:"mix separate" help:"Whether to average the channels, or keep them as the features sample_1, sample_2 and so on."`
	Rate     int    `baum:"rate" range:"0 1048576" help:"Resamples every file to this many samples a second. The default is the lowest rate among the files."`
}

func (a *wavArguments) Reads(dir string) ([]plugins.File, error) {
	return a.Find(dir, Extensions["wav"]...)
}

func (a *wavArguments) read(ctx context.Context, run *plugins.Run, files []plugins.File) (*data.Set, error) {
	recordings := make([]recording, len(files))
	err := eachFile(ctx, files, func(i int, f *os.File) error {
		info, err := f.Stat()
		if err != nil {
			return err
		}
		return recordings[i].describe(f, info.Size())
	})
	if err != nil {
		return nil, err
	}
	files, recordings, err = withSamples(run, files, recordings)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(recordings, func(r recording) bool { return r.unread > 0 }); i >= 0 {
		run.Warnf("%s has %d bytes after the samples that its header counts, and they are not read; if they are sound, write the file again",
			files[i].Name, recordings[i].unread)
	}
	rate := a.commonRate(run, files, recordings)
	r, err := a.list(files, recordings, rate)
	if err != nil {
		return nil, err
	}
	set := data.Set{Features: data.NumberFeatures("sample"), Rate: float64(rate)}
	for c := 0; a.Channels != "mix" && c < int(recordings[0].Channels); c++ {
		set.Features = append(set.Features[:c], data.Feature{Name: fmt.Sprint("sample_", c+1)})
	}
	width := len(set.Features)
	set.Values = memory.Allocate[float64](r.rows() * width)
	resamplers := map[uint32]*sound.Resampler{}
	for _, s := range recordings {
		if int(s.Rate) != rate && resamplers[s.Rate] == nil {
			resamplers[s.Rate] = sound.NewResampler(int(s.Rate), rate)
		}
	}
	err = eachFile(ctx, files, func(i int, f *os.File) error {
		s, dst := recordings[i], set.Values[int(r.starts[i])*width:int(r.starts[i+1])*width]
		if int(s.Rate) == rate {
			return s.decode(f, dst)
		}
		samples := memory.Allocate[float64](s.frames * width)
		if err := s.decode(f, samples); err != nil {
			return err
		}
		return resamplers[s.Rate].Resample(ctx, dst, samples, width)
	})
	if err != nil {
		return nil, err
	}
	reading := map[string]any{"channels": a.Channels}
	if a.Rate > 0 {
		reading["rate"] = a.Rate
	}
	return r.adopt(set, a.Label, reading)
}

// withSamples leaves out the recordings that are empty, so that one failed take does not stop a corpus.
func withSamples(run *plugins.Run, files []plugins.File, recordings []recording) (keptFiles []plugins.File, kept []recording, err error) {
	var empty []string
	for i, s := range recordings {
		if s.frames == 0 {
			empty = append(empty, files[i].Name)
			continue
		}
		keptFiles = append(keptFiles, files[i])
		kept = append(kept, s)
	}
	if len(kept) == 0 {
		return nil, nil, fmt.Errorf("%s has no samples", files[0].Name)
	}
	if len(empty) > 0 {
		run.Warnf("%d of %d files have no samples, so they make no sequence: %s", len(empty), len(files), blame.Some(empty))
	}
	return keptFiles, kept, nil
}

// commonRate is by default the lowest, since only the frequencies under half of that are in every file.
func (a *wavArguments) commonRate(run *plugins.Run, files []plugins.File, recordings []recording) int {
	byRate := func(a, b recording) int { return cmp.Compare(a.Rate, b.Rate) }
	lowest, highest := slices.MinFunc(recordings, byRate), slices.MaxFunc(recordings, byRate)
	if a.Rate == 0 && lowest.Rate != highest.Rate {
		run.Warnf("the sample rates differ: %s has %d Hz, and %s has %d Hz, so all are resampled to the lower; set rate to choose",
			files[slices.Index(recordings, lowest)].Name, lowest.Rate, files[slices.Index(recordings, highest)].Name, highest.Rate)
	}
	return cmp.Or(a.Rate, int(lowest.Rate))
}

// list makes a record of each file.
func (a *wavArguments) list(files []plugins.File, recordings []recording, rate int) (*records, error) {
	pattern, err := table.NewPattern("pattern", a.Pattern)
	if err != nil {
		return nil, err
	}
	r := new(records)
	for i, s := range recordings {
		if s.Channels != recordings[0].Channels && a.Channels != "mix" {
			return nil, fmt.Errorf("%s has %d channels, and %s has %d", files[0].Name, recordings[0].Channels, files[i].Name, s.Channels)
		}
		if own := int(s.Rate); max(own, rate) > widestRatio*min(own, rate) {
			return nil, fmt.Errorf("%s has %d Hz, which is too far from %d Hz to resample", files[i].Name, own, rate)
		}
		names, values, err := table.NameColumns(files[i].Name, pattern)
		if err == nil {
			err = r.add(files[i].Name, sound.Length(s.frames, int(s.Rate), rate), append([]string{"file"}, names...), append([]string{files[i].Name}, values...))
		}
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

func eachFile(ctx context.Context, files []plugins.File, use func(i int, f *os.File) error) error {
	return parallel.Each(ctx, len(files), func(i int) error {
		return table.Guard(files[i].Name, func() error {
			f, err := os.Open(files[i].Path)
			if err != nil {
				return err
			}
			defer f.Close()
			return use(i, f)
		})
	})
}
