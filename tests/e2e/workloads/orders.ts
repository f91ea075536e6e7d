interface Order {
  price: number;
}

class Till {
  sumPrices(orders: Order[], start: number): number {
    let sum = start;
    for (const order of orders)
      sum = (sum * 31 + order.price) % 1000003; // hot line
    return sum;
  }
}

function closeTheDay(rounds: number): number {
  const orders: Order[] = Array.from({ length: 1000 }, (_, price) => ({ price }));
  const till = new Till();
  let sum = 0;
  for (let round = 0; round < rounds; round++) sum = till.sumPrices(orders, sum);
  return sum;
}

console.log(closeTheDay(60000));
