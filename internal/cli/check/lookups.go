package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// lookups are what only AWS knows, beyond the forecast. Against an older assembly they are empty.
type lookups struct {
	// parameters has those that the stacks import.
	parameters map[model.Link]*exports.Export
	// outsiders are those of them that another app exports, with their holders in this one.
	outsiders []*forecast.Export
	// exporters has the native exports of a stack's region, if it has new names. unlisted has the stacks for which that was denied.
	exporters map[*model.Stack]map[string]stacks.Ref
	unlisted  map[*model.Stack]bool
	// outdated are the weak references whose resource was replaced since they were read.
	outdated []outdatedRead
	// providers has the deployed provider stacks, by the export of their version publisher.
	providers map[model.Link]*model.Stack
	// failed are the questions that got no answer, and that a check can do without.
	failed []finding
}

type outdatedRead struct {
	model.Link
	reader, presentValue string
	// about is the reader, or the producer if only that is in the app.
	about *model.Stack
}

func lookUp(ctx context.Context, d *deploy) (found lookups, err error) {
	var uses []model.Link
	for _, s := range d.Stacks {
		uses = append(uses, s.Uses...)
	}
	if found.parameters, err = d.Source.Parameters(ctx, uses); err != nil {
		return found, err
	}
	if err := cmp.Or(found.readOutsiders(ctx, d, uses), found.readExporters(ctx, d)); err != nil {
		return found, err
	}
	if account, live := d.Source.(*deployed.Account); live {
		found.readTimes(ctx, d, account)
		found.readProviders(ctx, d, account)
	}
	return found, ctx.Err()
}

func (l *lookups) readOutsiders(ctx context.Context, d *deploy, uses []model.Link) error {
	for _, link := range uses {
		// Nobody can be behind a parameter that has only ever had one value.
		if found := l.parameters[link]; found != nil && found.Version > 1 && len(d.Comparison.Before.At(link)) == 0 {
			l.outsiders = append(l.outsiders, &forecast.Export{Link: link})
		}
	}
	// The tags of another team's export may be closed to us, and this deploy doesn't touch it.
	if err := d.FindHolders(ctx, l.outsiders...); err != nil && !awsclient.Denied(err) {
		return err
	}
	for _, e := range l.outsiders {
		e.Holders = slices.DeleteFunc(e.Holders, func(h forecast.Holder) bool { return h.Next == nil })
	}
	return nil
}

func (l *lookups) readExporters(ctx context.Context, d *deploy) (err error) {
	l.exporters, l.unlisted = map[*model.Stack]map[string]stacks.Ref{}, map[*model.Stack]bool{}
	for _, s := range d.deploying {
		// If a file may have been taken for the wrong stack, that is reported, and its names only seem to be new.
		if len(namesToLookUp(d, s)) == 0 || s.NamedByFile && s.Status.Gone() {
			continue
		}
		l.exporters[s], err = d.Source.NativeExports(ctx, s)
		if l.unlisted[s] = awsclient.Denied(err); err != nil && !l.unlisted[s] {
			return err
		}
	}
	return nil
}

// readTimes asks about each reference that leaves no trace of the value that was read.
func (l *lookups) readTimes(ctx context.Context, d *deploy, account *deployed.Account) {
	ask := func(link model.Link, reader forecast.Holder, about *model.Stack) {
		if link.Kind.Evidence != model.Memory {
			return
		}
		switch value, replaced, err := account.ReplacedSinceRead(ctx, link, reader.Ref); {
		case err != nil:
			l.fail(about, report.Note, "whether the readers of some outputs are behind", err)
		case replaced:
			l.outdated = append(l.outdated, outdatedRead{link, reader.Label, value, about})
		}
	}
	for _, s := range d.Stacks {
		for _, link := range s.Uses {
			if s.Previous.Imports(link) {
				ask(link, forecast.HolderOf(s.Previous), s)
			}
		}
	}
	for _, e := range d.Exports {
		for _, h := range e.Holders {
			// A skipped stack goes on reading what its next version drops.
			if h.Next == nil || d.skipped[h.Next] && !h.Next.Imports(e.Link) {
				ask(e.Link, h, e.Producer)
			}
		}
	}
}

func (l *lookups) readProviders(ctx context.Context, d *deploy, account *deployed.Account) {
	l.providers = map[model.Link]*model.Stack{}
	for _, s := range d.deploying {
		for _, link := range s.Uses {
			name, isPublisher := strings.CutSuffix(link.Name, versions.TokenSuffix)
			if _, asked := l.providers[link]; asked || !isPublisher || !d.changing[s] || len(d.Comparison.After.At(link)) > 0 {
				continue
			}
			var err error
			if l.providers[link], err = account.Stack(ctx, stacks.Ref{Name: name, Region: link.Region, Account: link.Account}); err != nil {
				l.fail(s, report.Warning, "which functions the provider stack "+name+" allows", err)
			}
		}
	}
}

func (l *lookups) fail(s *model.Stack, severity report.Severity, question string, err error) {
	l.failed = append(l.failed, finding{in: s.Root(), severity: severity, title: fmt.Sprintf("for %s, it wasn't looked up %s", s, question), subjects: []string{err.Error()}})
}

func notLookedUp(d *deploy) []finding { return d.failed }
