package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/engine/cache"
)

func cacheCommand() *cobra.Command {
	var f pipelineFlags
	c := &cobra.Command{
		Use: "cache [PATH]", Short: "Show or prune the cache", Args: cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, paths []string) error {
			folder := f.locate(paths)
			items, stages := folder.Items(), map[string][]cache.Item{}
			for _, item := range items {
				var entry struct{ Address string }
				if strings.HasPrefix(item.Name, cache.Results) && (cache.Cache{Store: cache.Quiet{Dir: folder}}).Get(c.Context(), item.Name, &entry) {
					block, _, _ := strings.Cut(entry.Address, "[")
					stages[block] = append(stages[block], item)
				}
			}
			fmt.Fprintf(c.OutOrStdout(), "%s holds %s.\n", folder, describeItems(items))
			for _, address := range slices.Sorted(maps.Keys(stages)) {
				fmt.Fprintf(c.OutOrStdout(), "  %s: %s\n", address, describeItems(stages[address]))
			}
			return nil
		},
	}
	f.addCache(c.PersistentFlags())
	c.AddCommand(pruneCommand(&f))
	return c
}

func describeItems(items []cache.Item) string {
	size := int64(0)
	for _, item := range items {
		size += item.Size
	}
	return english.Plural(len(items), "item", "") + ", " + humanize.IBytes(uint64(size))
}

func pruneCommand(f *pipelineFlags) *cobra.Command {
	var days float64
	var all bool
	var keep string
	c := &cobra.Command{
		Use: "prune [PATH]", Short: "Remove what has not been used lately", Args: cobra.MaximumNArgs(1),
		Example: "  baum cache prune --days 7\n  baum cache prune --keep 1GiB\n  baum cache prune --all",
		RunE: func(c *cobra.Command, paths []string) error {
			room, err := humanize.ParseBytes(cmp.Or(keep, "1EiB"))
			if err != nil {
				return usageError{fmt.Errorf("--keep must be a size, such as 1GiB, not %q", keep)}
			}
			folder, size := f.locate(paths), uint64(0)
			var removed []cache.Item
			for _, item := range slices.SortedFunc(slices.Values(folder.Items()), func(a, b cache.Item) int { return b.Used.Compare(a.Used) }) {
				size += uint64(item.Size)
				if all || size > room || time.Since(item.Used).Hours() > 24*days {
					err = cmp.Or(err, folder.Delete(c.Context(), item.Name))
					removed = append(removed, item)
				}
			}
			if err == nil {
				fmt.Fprintf(c.OutOrStdout(), "Removed %s.\n", describeItems(removed))
			}
			return err
		},
	}
	c.Flags().Float64Var(&days, "days", 30, "remove what no run has used for this `many` days")
	c.Flags().StringVar(&keep, "keep", "", "also remove the least lately used beyond this `size`")
	c.Flags().BoolVar(&all, "all", false, "remove everything")
	return c
}
