// The program that ../walkthrough.md profiles. It reads orders and sums them up, and one of its
// steps is much slower than it needs to be.
function makeLines(count) {
  const lines = [];
  for (let i = 0; i < count; i++) {
    lines.push(`${i},customer-${(i * 7919) % 3000},${(i * 31) % 500}.95`);
  }
  return lines;
}

function parseOrder(line) {
  const [id, customer, price] = line.split(',');
  return { id: Number(id), customer, price: Number(price) };
}

function withoutRepeats(items) {
  const kept = [];
  for (const item of items) {
    if (!kept.includes(item)) kept.push(item);
  }
  return kept;
}

function countCustomers(orders) {
  const names = orders.map(order => order.customer);
  return withoutRepeats(names).length;
}

function summarise(lines) {
  const orders = lines.map(parseOrder);
  const income = orders.reduce((sum, order) => sum + order.price, 0);
  return `${countCustomers(orders)} customers paid ${income.toFixed(2)}`;
}

const lines = makeLines(20000);
let summary = '';
for (let day = 0; day < 5; day++) summary = summarise(lines);
console.log(summary);
