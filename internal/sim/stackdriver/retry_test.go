package stackdriver_test

import (
	"context"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

func TestRollbackOff(t *testing.T) {
	type answers = stackdriver.RollbackOff
	v1, v2, v3 := one(orders{Value: "1"}), one(orders{Value: "2"}), one(orders{Value: "3"})
	badCreate, badUpdate := one(orders{ID: "bad", Value: "0", Refuse: "Create"}), one(orders{Value: "2", Refuse: "Update"})
	const created = "Create 1, CREATE_COMPLETE; "
	for name, c := range map[string]struct {
		answers answers
		// A nil step rolls back, and an empty one deletes the stack.
		steps []Resources
		want  string
	}{
		"Create, deleted last":  {answers{}, []Resources{badCreate, v1}, "Create 0, CREATE_FAILED; Create 1, Delete bad 0, UPDATE_COMPLETE; "},
		"Create, deleted first": {answers{DeleteBeforeCreate: true}, []Resources{badCreate, v1}, "Create 0, CREATE_FAILED; Delete bad 0, Create 1, UPDATE_COMPLETE; "},
		"Create, given up":      {answers{}, []Resources{badCreate, {}}, "Create 0, CREATE_FAILED; Delete bad 0, DELETE_COMPLETE; "},
		"Create, rolled back":   {answers{}, []Resources{badCreate, nil}, "Create 0, CREATE_FAILED; Delete bad 0, ROLLBACK_COMPLETE; "},
		"Update":                {answers{}, []Resources{v1, badUpdate, v3}, created + "Update x 1 2, UPDATE_FAILED; Update x 1 3, UPDATE_COMPLETE; "},
		"Update, taken back":    {answers{}, []Resources{v1, badUpdate, v1}, created + "Update x 1 2, UPDATE_FAILED; Update x 1 1, UPDATE_COMPLETE; "},
		"Update, mirrored":      {answers{MirrorUpdate: true}, []Resources{v1, badUpdate, v1}, created + "Update x 1 2, Update x 2 1, UPDATE_FAILED; UPDATE_COMPLETE; "},
		"two attempts, rolled back": {
			answers{}, []Resources{v1, v2.ThenFail(), v3.ThenFail(), nil},
			created + "Update x 1 2, UPDATE_FAILED; Update x 2 3, UPDATE_FAILED; Update x 3 1, UPDATE_ROLLBACK_COMPLETE; ",
		},
		"new id": {
			answers{}, []Resources{v1, one(orders{ID: "y", Value: "2"}).ThenFail(), one(orders{ID: "y", Value: "2"})},
			created + "Update x 1 2, UPDATE_FAILED; Delete x 1, UPDATE_COMPLETE; ",
		},
		"new id, refused": {
			answers{RefuseNewID: true}, []Resources{v1, one(orders{ID: "y", Value: "2"}), v3},
			created + "Update x 1 2, UPDATE_FAILED; Update x 1 3, Delete y 2, UPDATE_COMPLETE; ",
		},
	} {
		Run(t, awssim.Options{}, func(b *Bed) {
			heard, got, ctx := installPuppet(b), "", context.Background()
			b.Driver.RollbackOff = c.answers
			for _, step := range c.steps {
				var outcome stackdriver.Outcome
				var err error
				switch {
				case step == nil:
					outcome, err = b.Driver.RollBack(ctx, East, "app")
				case len(step) == 0:
					outcome, err = b.Driver.Delete(ctx, East, "app")
				default:
					outcome, err = b.Driver.Deploy(ctx, stackdriver.Deployment{Name: "app", Region: East, Template: step.Template(), DisableRollback: true})
				}
				if err != nil {
					t.Fatalf("%s: %v", name, err)
				}
				got += heard() + outcome.Status + "; "
			}
			if got != c.want {
				t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
			}
		})
	}
}

func TestCancelledUpdateRollsBackWithoutWaiting(t *testing.T) {
	Run(t, awssim.Options{}, func(b *Bed) {
		heard, app := installPuppet(b), b.Stack("app", East)
		app.Deploy(one(orders{Value: "1"}))
		if b.Driver.CancelUpdate(East, "app") == nil {
			t.Error("a stack at rest had an update to cancel")
		}
		b.Later(b.Driver.Pause+time.Second, func() { _ = b.Driver.CancelUpdate(East, "app") })
		app.RollBack(one(orders{Value: "2", Seconds: 60}), "cancelled")
		b.ExpectText(heard(), "Update x 1 2, Update x 2 1")
	})
}

func TestAResourcesOwnEventsInARollback(t *testing.T) {
	const tried = "app UPDATE_IN_PROGRESS, R UPDATE_IN_PROGRESS, R UPDATE_FAILED, "
	const rolledBack = "app UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS, app UPDATE_ROLLBACK_COMPLETE, "
	for name, c := range map[string]struct {
		rollbackOff, inResourceStatus bool
		refuseUndoing                 string
		want                          string
	}{
		"rollback off":          {true, false, "", "R UPDATE_ROLLBACK_IN_PROGRESS, R UPDATE_ROLLBACK_COMPLETE, app UPDATE_FAILED, "},
		"rollback off, refused": {true, false, "Update", "R UPDATE_ROLLBACK_IN_PROGRESS, R UPDATE_ROLLBACK_FAILED, app UPDATE_FAILED, "},
		"as an update":          {false, false, "", "app UPDATE_ROLLBACK_IN_PROGRESS, R UPDATE_IN_PROGRESS, R UPDATE_COMPLETE, " + rolledBack},
		"as a rollback":         {false, true, "", "app UPDATE_ROLLBACK_IN_PROGRESS, R UPDATE_ROLLBACK_IN_PROGRESS, R UPDATE_ROLLBACK_COMPLETE, " + rolledBack},
	} {
		Run(t, awssim.Options{}, func(b *Bed) {
			installPuppet(b)
			b.Driver.RollbackOff.MirrorUpdate, b.Driver.RollbackInResourceStatus = true, c.inResourceStatus
			b.Stack("app", East).Deploy(one(orders{Value: "1", Refuse: c.refuseUndoing}))
			next := one(orders{Value: "2", Refuse: "Update"}).Template()
			outcome, err := b.Driver.Deploy(context.Background(), stackdriver.Deployment{Name: "app", Region: East, Template: next, DisableRollback: c.rollbackOff})
			got := ""
			for _, event := range outcome.Events {
				got += event.LogicalID + " " + event.Status + ", "
			}
			if err != nil || got != tried+c.want {
				t.Errorf("%s: %v\n got %q\nwant %q", name, err, got, tried+c.want)
			}
		})
	}
}
