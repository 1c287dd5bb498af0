package catalogue

// The properties of a writer and a reader, as CDK spells them. The handlers read them in any case.
const (
	WriterProps = "WriterProps"
	ReaderProps = "ReaderProps"

	// Exports and OnInUse are within WriterProps.
	Exports = "exports"
	OnInUse = "onInUse"
	// Imports and Attributes are within ReaderProps.
	Imports    = "imports"
	Attributes = "attributes"
	// Region is within both.
	Region = "region"
)
