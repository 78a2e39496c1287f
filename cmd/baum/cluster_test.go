//go:build servers

package main

import (
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const secret = "very-secret-key"

// A cluster is Temporal and an S3 server on loopback, with the environment that points to them.
type cluster struct {
	executable, address, s3, database string
	temporal                          daemon
}

func startCluster(t testing.TB) *cluster {
	c := &cluster{executable: build(t, t.TempDir(), "../baum-cluster", "baum-cluster"), address: freeAddress(t), database: filepath.Join(t.TempDir(), "temporal.db")}
	c.s3 = freeAddress(t)
	master, masterRPC := freeAddress(t), portOf(freeAddress(t))
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": secret, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"TEMPORAL_VERSION_CHECK_DISABLED": "1", "TEMPORAL_ADDRESS": c.address, "BAUM_BUCKET": bucketAt("http://" + c.s3),
	} {
		t.Setenv(name, value)
	}
	flags := []string{
		"server", "-dir", t.TempDir(), "-ip", "127.0.0.1", "-ip.bind", "127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB", "1024", "-volume.max", "0",
		"-s3", "-s3.port", portOf(c.s3), "-s3.port.iceberg", "0", "-master.port", portOf(master), "-master.port.grpc", masterRPC,
	}
	for _, port := range []string{"volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		flags = append(flags, "-"+port, portOf(freeAddress(t)))
	}
	launch(t, "weed", flags...)
	eventually(t, "the S3 server", func() bool {
		connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", c.s3)
		return err == nil && connection.Close() == nil
	})
	do(t, ".", "sh", "-c", "echo s3.bucket.create -name test | weed shell -master "+master+"."+masterRPC)
	c.startTemporal(t)
	return c
}

func bucketAt(endpoint string) string { return "s3://test?use_path_style=true&endpoint=" + endpoint }

func (c *cluster) startTemporal(t testing.TB) {
	c.temporal = launch(t, "temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", portOf(c.address), "--db-filename", c.database)
	eventually(t, "Temporal", func() bool {
		return command(t, ".", "temporal", "operator", "namespace", "describe", "--namespace", "default").Run() == nil
	})
}

func startWorker(t testing.TB, executable string, flags ...string) daemon {
	d := launch(t, executable, append([]string{"worker", "--jobs", "1"}, flags...)...)
	eventually(t, "a worker", func() bool { return strings.Contains(d.said(), "ready") })
	return d
}

func workflows(t testing.TB, query string) int {
	var count int
	c := command(t, ".", "temporal", "workflow", "count", "--query", query)
	if err := c.Run(); err != nil {
		t.Fatal(err, c.Stderr)
	}
	_, _ = fmt.Sscanf(fmt.Sprint(c.Stdout), "Total: %d", &count)
	return count
}

const (
	iterations = "WorkflowType = 'Expectation'"
	running    = "ExecutionStatus = 'Running' AND TaskQueue = 'baum' AND WorkflowType = 'Stage'"

	badCounts = `
source "csv" "counts" {
  path     = "counts.csv"
  features = ["x"]
}
model "poisson" "m" {}
train "m" {
  model = model.m
  data  = source.counts
}`

	speech = `
variable "iterations" { default = 4 }
model "hmm" "rough" {
  states   = 2
  emission = model.rough_frame
  initialization {
    initial     = [0.5, 0.5]
    transitions = [[0.9, 0.1], [0.3, 0.7]]
  }
}
model "gaussian" "rough_frame" {}
train "rough" {
  model = model.rough
  data  = sample.rows["few"]
}
sample "speech" {
  model     = train.rough
  sequences = 2000
  length    = 60
}
model "gmm" "frame" { components = 8 }
model "hmm" "speech" {
  states   = 4
  emission = model.frame
}
train "speech" {
  model = model.speech
  data  = sample.speech
  em {
    max_iterations = var.iterations
    tolerance      = 0
  }
}
decode "viterbi" "speech" {
  model = train.speech
  data  = sample.speech
}
export "parquet" "speech" {
  data = decode.speech
  path = "states.parquet"
}`
)

func TestServerClusterGivesTheLocalDigests(t *testing.T) {
	dir, c, whole := filepath.Join(copyOf(t, "examples/cluster"), "examples", "cluster"), startCluster(t), t
	write(t, dir, "speech.hcl", speech)
	want := succeed(t, dir, "baum", "run", "--no-cache", "--var", "iterations=25").digests()
	begin := func(t *testing.T, flags ...string) *exec.Cmd {
		return start(t, command(t, dir, c.executable, append([]string{"run", "--json", "--split-above", "1ms", "--var", "iterations=25"}, flags...)...))
	}
	finish := func(t *testing.T, run *exec.Cmd) result {
		_ = run.Wait()
		r := resultOf(t, run)
		if r.exit != 0 || !maps.Equal(r.digests(), want) {
			t.Fatal("the digests differ:", r.said)
		}
		return r
	}
	// midway starts a run, and returns once its large trainings are under way.
	midway := func(t *testing.T) *exec.Cmd {
		before, run := workflows(t, iterations), begin(t, "--no-cache")
		eventually(t, "a spread training", func() bool { return workflows(t, iterations) >= before+3 })
		return run
	}

	t.Run("with one trace, and then from the bucket", func(t *testing.T) {
		defer c.startTemporal(whole)
		j, id := startJaeger(t), newTrace(t, 1)
		workers := []daemon{startWorker(t, c.executable), startWorker(t, c.executable)}
		said := finish(t, begin(t)).said
		var text []byte
		eventually(t, "every process's spans under their parents", func() bool {
			var parents map[string]string
			_, parents, text = j.trace(t, id, "worker chunks")
			return parents["worker chunks"] == "worker stage" && strings.Contains(parents["worker stage"], ".") && parents["train.speech"] == "baum run"
		})
		c.temporal.kill()
		if again := finish(t, start(t, command(t, dir, "env", "TEMPORAL_ADDRESS=", c.executable, "run", "--json", "--var", "iterations=25"))); strings.Contains(again.said, `"ran"`) {
			t.Error("want every stage cached:", again.said)
		}
		if plan := succeed(t, dir, c.executable, "plan", "--var", "iterations=25"); !maps.Equal(plan.digests(), want) {
			t.Error("want a plan with every stage cached:", plan.said)
		}
		if shown := do(t, dir, c.executable, "show", "train.speech", "--var", "iterations=25", "--json"); !strings.Contains(shown, "log_likelihood") {
			t.Error(shown)
		}
		histories := string(must(os.ReadFile(c.database)))
		if strings.Contains(said+string(text)+histories+workers[0].said()+string(must(os.ReadFile(filepath.Join(dir, "baum.lock")))), secret) {
			t.Error("the credential has leaked")
		}
	})
	t.Run("when each worker is killed in turn", func(t *testing.T) {
		first, second := startWorker(t, c.executable), startWorker(t, c.executable)
		run := midway(t)
		first.kill()
		startWorker(t, c.executable)
		second.kill()
		finish(t, run)
	})
	t.Run("when Temporal restarts", func(t *testing.T) {
		startWorker(t, c.executable)
		startWorker(t, c.executable)
		run := midway(t)
		c.temporal.kill()
		time.Sleep(2 * time.Second)
		c.startTemporal(whole)
		finish(t, run)
	})
	t.Run("but not with another build", func(t *testing.T) {
		other := filepath.Join(t.TempDir(), "other")
		if err := os.WriteFile(other, append(must(os.ReadFile(c.executable)), 0), 0o700); err != nil {
			t.Fatal(err)
		}
		worker := startWorker(t, other, "--queue", "other")
		if r := attempt(t, dir, c.executable, "run", "--no-cache", "--queue", "other"); r.exit != 1 || !strings.Contains(r.said, "refuses the work") {
			t.Error(r.said)
		}
		eventually(t, "the worker's own refusal", func() bool { return strings.Contains(worker.said(), "refuses the work") })
	})
	t.Run("and names the line of a bad row, though the bucket has lost its arrays", func(t *testing.T) {
		dir, folder := t.TempDir(), t.TempDir()
		write(t, dir, "counts.csv", "x\n1\n\n2\n-3\n")
		write(t, dir, "main.hcl", badCounts)
		flags := []string{"--bucket", "file://" + folder, "--queue", "files"}
		startWorker(t, c.executable, flags...)
		for range 2 {
			if r := attempt(t, dir, c.executable, append([]string{"run"}, flags...)...); r.exit != 1 || !strings.Contains(r.said, "counts.csv, line 5") {
				t.Error(r.said)
			}
			_ = os.RemoveAll(filepath.Join(folder, "arrays"))
		}
	})
	t.Run("and drops the work of a killed client", func(t *testing.T) {
		startWorker(t, c.executable)
		before, run := workflows(t, iterations), begin(t, "--no-cache", "--var", "iterations=100000", "--target", "train.speech")
		eventually(t, "a spread training", func() bool { return workflows(t, iterations) >= before+3 && workflows(t, running) > 0 })
		_ = run.Process.Kill()
		_ = run.Wait()
		eventually(t, "the stages' end", func() bool { time.Sleep(time.Second); return workflows(t, running) == 0 })
	})
	t.Run("and stops on an interrupt", func(t *testing.T) {
		startWorker(t, c.executable)
		before, run := workflows(t, iterations), begin(t, "--no-cache", "--var", "iterations=100000", "--target", "train.speech")
		eventually(t, "a spread training", func() bool { return workflows(t, iterations) >= before+10 && workflows(t, running) > 0 })
		_ = run.Process.Signal(os.Interrupt)
		_ = run.Wait()
		if resultOf(t, run).exit != 130 {
			t.Error(resultOf(t, run).said)
		}
		eventually(t, "the stages' end", func() bool { return workflows(t, running) == 0 })
	})
}

// Every kind of stage crosses to a worker and back.
func TestServerExamplesGiveTheLocalDigests(t *testing.T) {
	scratch, c := copyOf(t, "examples/penguins", "examples/cpg-islands", "examples/regimes", "examples/07-gmm-hmm", "pipelines/japanese-vowels"), startCluster(t)
	startWorker(t, c.executable)
	for _, dir := range matching(scratch, "examples", "*") {
		succeed(t, dir, "baum", "run", "--no-cache")
		succeed(t, dir, c.executable, "run", "--locked")
	}
}
