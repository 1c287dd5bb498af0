// Package catalogue lists the handlers and the resource types that they serve.
package catalogue

// The resource types, as templates spell them.
const (
	ExportWriterType   = "Custom::CrossRegionExportWriter"
	ExportReaderType   = "Custom::CrossRegionExportReader"
	FargateProfileType = "Custom::AWSCDK-EKS-FargateProfile"
	LambdaVersionType  = "Custom::LambdaVersion"
)

// EdgeReaderType is CDK's own resource with which a distribution's stack reads the version of an EdgeFunction from a plain parameter.
const EdgeReaderType = "Custom::CrossRegionStringParameterReader"

// The handlers' names.
const (
	ExportWriter     = "exportwriter"
	ExportReader     = "exportreader"
	FargateProfile   = "fargateprofile"
	VersionPublisher = "versionpublisher"
	VersionMacro     = "versionmacro"
)

// MacroSuffix follows the provider stack's name in the name of its macro, as in cfnhandlers-Versions.
const MacroSuffix = "-Versions"

// Handler is one of the Lambda functions.
type Handler struct {
	// Name is its folder under handlers/ and events/, and the name of its binary and zip.
	Name string
	// LogicalID is its name in template.yaml, and the end of its token's export name.
	LogicalID string
	// Type is the resource type that it serves. The macro has none.
	Type string
}

// Handlers lists those that serve a custom resource.
func Handlers() []Handler {
	return []Handler{
		{ExportWriter, "ExportWriter", ExportWriterType},
		{ExportReader, "ExportReader", ExportReaderType},
		{FargateProfile, "FargateProfile", FargateProfileType},
		{VersionPublisher, "VersionPublisher", LambdaVersionType},
	}
}

// Macro is the function behind the macro. It exports no token.
func Macro() Handler { return Handler{Name: VersionMacro, LogicalID: "VersionMacro"} }

// Functions lists every function of the provider stack: the handlers, then the macro.
func Functions() []Handler { return append(Handlers(), Macro()) }
