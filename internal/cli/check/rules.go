package check

import (
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// Rule is one kind of finding.
type Rule struct {
	Code report.Code
	// Severity is the gravest that it gives. A finding that may not arise, or does less harm, says so itself.
	Severity report.Severity
	// Doc is its line in docs/check.md.
	Doc  string
	find func(*deploy) []finding
}

// Rules lists them in the order in which they are applied and printed.
var Rules = []Rule{
	{"data-moved", report.Problem, "Data gets another logical id or stack, and so starts empty. A warning if no export of it is held.", dataMoved},
	{"held-export-removed", report.Problem, "A held export would go. A warning if the writer retires it and its resource stays.", eachExport(heldExportRemoved)},
	{"held-export-changed", report.Problem, "A held export would change. A warning under `onInUse: Warn` if the old resource stays.", eachExport(heldExportChanged)},
	{"weak-reference", report.Problem, "An output would change or go under a deployed reader. Lighter if the old resource stays.", eachExport(weakReference)},
	{"name-taken", report.Problem, "A new export's name belongs to another stack, output or parameter.", eachExport(nameTaken)},
	{"name-clash", report.Problem, "Two resources would have one physical name.", nameClash},
	{"import-missing", report.Problem, "A new import would have no export.", eachStack(importMissing)},
	{"import-order", report.Problem, "A consumer might be deployed before its new export.", eachStack(importOrder)},
	{"nested-order", report.Problem, "A nested stack imports from a sibling without `DependsOn`.", eachStack(nestedOrder)},
	{"invalid-properties", report.Problem, "One of our handlers would refuse a resource.", eachTemplate(invalidProperties)},
	{"reader-size", report.Problem, "A reader's answer passes 4,096 bytes, at 80 for an unknown value. A warning from 80%.", eachTemplate(readerSize)},
	{"dynamic-references", report.Problem, "A template with a reader has over 60. A warning from 80%.", eachTemplate(dynamicReferences)},
	{"stock-writer", report.Problem, "CDK's own writer would have to change a value.", eachExport(stockWriter)},
	{"macro-fails", report.Problem, "Our macro would refuse the template: its order, its size or an ambiguous version.", eachTemplate(macroFails)},
	{"trigger-missing", report.Problem, "A `Custom::LambdaVersion` has no `Trigger`.", eachVersion(catalogue.LambdaVersionType, triggerMissing)},
	{"function-not-allowed", report.Problem, "A version's function is outside the provider stack's `FunctionNames`.", eachVersion(catalogue.LambdaVersionType, functionNotAllowed)},
	{"version-exists", report.Unsure, "A new native version's function is unchanged, which Lambda refuses.", eachVersion(versions.NativeType, versionExists)},
	{"computed-name", report.Unsure, "An export whose name only the deploy knows may change.", eachExport(computedName)},
	{"unreadable-part", report.Unsure, "A changing stack has a condition, macro or nested template that can't be read.", eachStack(unreadablePart)},
	{"stack-busy", report.Unsure, "A stack is in mid-operation, or has failed.", eachStack(stackBusy)},
	{"stack-not-found", report.Unsure, "No stack has a template's file name. Pass `--stack`, also for a new one.", eachStack(stackNotFound)},
	{"stale-hold", report.Unsure, "CDK's own writer could take a deleted stack's hold for live.", eachExport(staleHold)},
	{"unseen-input", report.Warning, "A held export depends on something that can't be seen.", eachExport(unseenInput)},
	{"readers-not-searched", report.Warning, "An export changes, and some stacks that may use it couldn't be read.", eachExport(readersNotSearched)},
	{"exports-not-listed", report.Warning, "`ListExports` is denied, so new native names weren't looked up.", eachStack(exportsNotListed)},
	{"not-looked-up", report.Warning, "The provider stack couldn't be read. A note if it is only who is behind that isn't known.", notLookedUp},
	{"consumer-behind", report.Warning, "A consumer still has an earlier value.", consumerBehind},
	{"edge-replicas", report.Warning, "An edge function, or its stack, can't be deleted yet.", edgeReplicas},
	{"replacing-expression", report.Warning, "An import is respelt in a property that replaces its resource.", eachTemplate(replacingExpression)},
	{"adoption-lost", report.Warning, "A stack would go back to CDK's own handlers.", eachTemplate(adoptionLost)},
	{"native-version", report.Warning, "A parameter changes a function, and its native version stays.", eachVersion(versions.NativeType, nativeVersion)},
	{"version-trigger", report.Warning, "A `Trigger` misses its function's code or inputs. A constant pins on purpose.", eachVersion(catalogue.LambdaVersionType, versionTrigger)},
	{"duplicate-key", report.Warning, "A template gives a key twice. The last counts.", eachTemplate(duplicateKey)},
	{"unpackaged-code", report.Note, "A stack is unchanged but for local code, which can't be seen.", eachStack(unpackagedCode)},
	{"flattened-text", report.Note, "A held export depends on text outside ASCII, which CloudFormation returns as `?`.", eachExport(flattenedText)},
	{"file-passed-over", report.Note, "A file can't be parsed, and doesn't look like a template.", filePassedOver},
	// This one comes last, since it judges the order that the others call for.
	{"circular-order", report.Problem, "Some stacks would each have to go before another of them.", circularOrder},
}

// eachExport, eachStack and eachTemplate apply a rule to all that the deploy takes in.

func eachExport(rule func(*deploy, *forecast.Export) []finding) func(*deploy) []finding {
	return func(d *deploy) (found []finding) {
		for _, e := range d.Exports {
			if !d.skipped[e.Producer] {
				found = append(found, rule(d, e)...)
			}
		}
		return found
	}
}

func eachStack(rule func(*deploy, *model.Stack) []finding) func(*deploy) []finding {
	return func(d *deploy) (found []finding) {
		for _, s := range d.deploying {
			found = append(found, rule(d, s)...)
		}
		return found
	}
}

func eachTemplate(rule func(*deploy, *model.Template) []finding) func(*deploy) []finding {
	return eachStack(func(d *deploy, s *model.Stack) (found []finding) {
		for _, t := range s.Templates {
			found = append(found, rule(d, t)...)
		}
		return found
	})
}
