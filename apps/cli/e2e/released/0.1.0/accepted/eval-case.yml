version: 1
description: Sum the cart, and drop the old rounding
before:
  src/round.js: |
    export const round = Math.round;
after:
  src/round.js: null
  src/cart.js: |
    export function total(items) {
      let sum = 0;
      for (let index = 0; index <= items.length; index++) {
        sum += items[index].cents;
      }
      return sum;
    }
expected:
  - file: src/cart.js
    quote: return sum;
    issue: The loop reads past the last item.
    or:
      - { file: src/cart.js, side: head, line: 3, end_line: 4 }
  - { file: src/round.js, side: base, line: 1, issue: Totals are no longer rounded. }
