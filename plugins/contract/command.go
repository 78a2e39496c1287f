package contract

// A block's command may have these among its annotations.
const (
	// Traced has the engine export the command's spans, as it does a run's.
	Traced = "baum.traced"
	// JSONLines says that --json prints a line for each row, among which the report of an error does not belong.
	JSONLines = "baum.json-lines"
)
