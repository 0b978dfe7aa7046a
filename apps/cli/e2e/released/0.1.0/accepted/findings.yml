# What the model reports. The last is the one that a maintainer dismisses.
- file: src/cart.js
  line: 3
  quote: for (let index = 0; index <= items.length; index++) {
  severity: blocking
  category: correctness
  confidence: 0.95
  title: Loop reads past the last item
  explanation: The last pass reads `cents` of `undefined`, which throws.
  suggested_fix: Compare with `<`.
  suggestion: '  for (let index = 0; index < items.length; index++) {'
- file: src/tax.js
  line: 1
  quote: cents * 1.2
  severity: suggestion
  category: correctness
  confidence: 0.8
  title: Tax leaves fractions of a cent
  explanation: The product is not rounded.
- file: src/cart.js
  line: 6
  quote: return sum;
  severity: suggestion
  category: style
  confidence: 0.2
  title: Name the unit
  explanation: The name does not say that these are cents.
- file: src/discount.js
  line: 1
  quote: cents - 500
  severity: suggestion
  category: correctness
  confidence: 0.9
  title: Discount can go below zero
  explanation: A cart of under five euros gets a negative total.
