package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/engine/telemetry"
	"github.com/baum-pipelines/baum/plugins/contract"
)

// traced exports the spans of a block's command, if that asks for it.
func traced(command *cobra.Command) *cobra.Command {
	if _, asks := command.Annotations[contract.Traced]; !asks {
		return command
	}
	run := command.RunE
	command.RunE = func(c *cobra.Command, arguments []string) error {
		warn := func(err error) {
			if err != nil {
				fmt.Fprintln(c.ErrOrStderr(), "Warning: telemetry:", err)
			}
		}
		ctx, session := telemetry.Start(c.Context(), Version(), nil)
		warn(errors.Join(session.Ignored...))
		c.SetContext(ctx)
		err := run(c, arguments)
		warn(session.Stop(1500 * time.Millisecond))
		return err
	}
	return command
}
