package stackdriver

import "context"

// RollBack is [Environment.RollBack] in the account of the driver's Cloud.
func (d *Driver) RollBack(ctx context.Context, region, name string) (Outcome, error) {
	return d.In("", region).RollBack(ctx, name)
}

// ContinueRollback is [Environment.ContinueRollback] in the account of the driver's Cloud.
func (d *Driver) ContinueRollback(ctx context.Context, region, name string, skip ...string) (Outcome, error) {
	return d.In("", region).ContinueRollback(ctx, name, skip...)
}

// Delete is [Environment.Delete] in the account of the driver's Cloud.
func (d *Driver) Delete(ctx context.Context, region, name string, retain ...string) (Outcome, error) {
	return d.In("", region).Delete(ctx, name, retain...)
}

// CancelUpdate is [Environment.CancelUpdate] in the account of the driver's Cloud.
func (d *Driver) CancelUpdate(region, name string) error { return d.In("", region).CancelUpdate(name) }

// Parameters is [Environment.Parameters] in the account of the driver's Cloud.
func (d *Driver) Parameters(region, name string) map[string]string {
	return d.In("", region).Parameters(name)
}
