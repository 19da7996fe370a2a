package stage

const (
	maxValue     = 32 << 10
	maxExpansion = 16 << 20
)

// Budget bounds the expansion of variables, which can double a value on every line.
type Budget struct{ spent int }

// Spend returns a variable's value, or unknown text if it is too long or the budget is used up.
func (b *Budget) Spend(name, value string) string {
	b.spent += len(value)
	if len(value) > maxValue || b.spent > maxExpansion {
		return Text(name)
	}
	return value
}
