package deployed

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"golang.org/x/sync/errgroup"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/cloudcontrol"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// Account is the live account of some credentials, and those that the app's lookup roles lead to.
// It asks AWS each thing once, so an assembly can be edited and analyzed again at no cost.
type Account struct {
	cfg      aws.Config
	progress func(string)
	// caller is empty until a stack names an account.
	caller arn.ARN
	// clients is by account id, or ownAccount.
	clients map[string]*clients

	// closed has, for each lookup role that could not be assumed, the reason.
	closed map[string]error

	deployments map[stacks.Ref]*deployment
	// earlier are the deployments of the account that [Account.Again] was called on.
	earlier map[stacks.Ref]*deployment
	// members has those stacks, and the ones nested in them, by id.
	members map[string]*member
	// importers has every stack that has been read.
	importers model.Index[*model.Stack]
	// pinners has those by the exports that their pinned values were made from.
	pinners model.Index[*model.Stack]
	// searches means that plain templates are being deployed, whose readers may be in any other stack of the region.
	searches bool
	// searched has the regions where they have been looked for, with the reason if some stacks couldn't be read.
	searched map[stacks.Ref]error

	parameters map[model.Link]*exports.Export
	claims     map[model.Link]Claims
	// exporters is by region and account, and then by an export's name.
	exporters map[stacks.Ref]map[string]stacks.Ref
}

// ownAccount is the key for the caller's account, whose id isn't always asked for.
const ownAccount = ""

// clients reach one account.
type clients struct {
	stacks   *stacks.Client
	store    exports.Store
	verifier *exports.Verifier
	control  *cloudcontrol.Client
}

func newClients(cfg aws.Config) *clients {
	client := stacks.New(cfg)
	return &clients{stacks: client, store: exports.NewStore(cfg), verifier: exports.NewVerifier(client), control: cloudcontrol.New(cfg)}
}

// InAccount reads what is deployed from AWS. It tells progress, if that is set, what it is reading.
func InAccount(cfg aws.Config, progress func(string)) *Account {
	if progress == nil {
		progress = func(string) {}
	}
	return &Account{
		cfg:         cfg,
		progress:    progress,
		clients:     map[string]*clients{ownAccount: newClients(cfg)},
		deployments: map[stacks.Ref]*deployment{},
		closed:      map[string]error{},
		members:     map[string]*member{},
		importers:   model.Index[*model.Stack]{},
		pinners:     model.Index[*model.Stack]{},
		searched:    map[stacks.Ref]error{},
		parameters:  map[model.Link]*exports.Export{},
		claims:      map[model.Link]Claims{},
		exporters:   map[stacks.Ref]map[string]stacks.Ref{},
	}
}

func (a *Account) in(account string) *clients {
	return cmp.Or(a.clients[account], a.clients[ownAccount])
}

// readsAtOnce is enough to use the whole quota of a distant region.
const readsAtOnce = 8

// each runs read for every index below count, some at a time, and stops at the first error.
func each(ctx context.Context, count, atOnce int, read func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range count {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return read(ctx, i)
		})
	}
	return group.Wait()
}
