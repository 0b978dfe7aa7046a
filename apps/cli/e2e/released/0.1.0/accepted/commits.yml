# Each is a branch of one commit. `main` also holds config.yml, profile.yml and shop.md.
main:
  files:
    AGENTS.md: |
      Amounts are whole cents.
    package.json: |
      { "name": "shop", "scripts": { "test": "node --test", "lint": "eslint ." } }
    src/cart.js: |
      export function total(items) {
        return items.length;
      }
first-push:
  from: main
  files:
    src/cart.js: |
      export function total(items) {
        let sum = 0;
        for (let index = 0; index <= items.length; index++) {
          sum += items[index].cents;
        }
        return sum;
      }
    src/tax.js: |
      export const withTax = (cents) => cents * 1.2;
    src/discount.js: |
      export const discounted = (cents) => cents - 500;
second-push:
  from: first-push
  files:
    src/label.js: |
      export const label = (cents) => `${cents / 100} EUR`;
third-push:
  from: second-push
  files:
    src/shipping.js: |
      export const shipping = (cents) => (cents > 5000 ? 0 : 490);
another-change:
  from: main
  files:
    src/refund.js: |
      export const refund = (cents) => -cents;
