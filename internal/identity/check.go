package identity

import "context"

// Check reports an issuer that does not answer for itself.
func (a *Actions) Check(ctx context.Context) error {
	_, err := a.issuer.discover(ctx, a.Issuer)
	return err
}

// Check reports an issuer that does not answer for itself, or a client secret that cannot be read.
func (p *People) Check(ctx context.Context) error {
	_, _, err := p.client(ctx, "")
	return err
}
