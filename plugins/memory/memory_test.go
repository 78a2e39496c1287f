package memory

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func spoolAll(t *testing.T) {
	bytes, dir := Budget()
	t.Cleanup(func() { SetBudget(bytes, dir) })
	SetBudget(0, t.TempDir())
}

func TestOnlyWhatExceedsTheBudgetIsSpooled(t *testing.T) {
	spoolAll(t)
	defer Own().Free()
	SetBudget(3<<20, t.TempDir())
	first, second := Allocate[float64](1<<18), Allocate[float64](1<<18)
	if IsSpooled(first) || !IsSpooled(second) {
		t.Fatal("of two arrays of 2 MiB, want only the second in a file")
	}
	second[7] = 1.5
	Shed()
	first[7] = 1.5
	if !slices.Equal(first, second) {
		t.Error("a spooled array is not zeros but for what was written")
	}
}

func TestTheLastOwnerFrees(t *testing.T) {
	spoolAll(t)
	early := Own()
	alone := Allocate[float64](10)
	late := Own()
	shared := Allocate[float64](10)
	early.Free()
	if IsSpooled(alone) || !IsSpooled(shared) {
		t.Fatal("want only the array freed that no other owner holds")
	}
	late.Close()
	borrower := Own()
	late.Lend()
	late.Free()
	if !IsSpooled(shared) {
		t.Fatal("an array was freed while it was on loan")
	}
	borrower.Free()
	if IsSpooled(shared) {
		t.Error("the last owner did not free the array")
	}
}

func TestWhatIsLeftOrKeptForeverOutlastsItsOwner(t *testing.T) {
	spoolAll(t)
	inner := Own()
	left := Allocate[float64](10)
	inner.Leave()
	outer := Own()
	var kept []float64
	Forever(func() { kept = Allocate[float64](10) })
	outer.Free()
	if !IsSpooled(left) || !IsSpooled(kept) {
		t.Error("an array was freed")
	}
}

func TestSpaceIsReservedWithoutFallocate(t *testing.T) {
	const size = 1<<20 + 5
	file, err := os.Create(filepath.Join(t.TempDir(), "spool"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	full := errors.New("no space")
	if err := reserve(file, size, func(*os.File, int64) error { return full }); !errors.Is(err, full) {
		t.Error("a full disk gave", err)
	}
	if err := reserve(file, size, func(*os.File, int64) error { return errors.ErrUnsupported }); err != nil {
		t.Fatal(err)
	}
	if info, _ := file.Stat(); info.Size() != size {
		t.Error("the file's size is", info.Size())
	}
}
