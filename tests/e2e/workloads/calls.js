// Each function has one caller, and does so little that much of its time goes into entering and leaving it.
function leaf(n) {
  return (n + 1) | 0;
}
function spare(n) {
  return leaf(n) ^ 3;
}
function middle(n) {
  return spare(n, 'an argument', 'too many') ^ 5;
}
function outer(n) {
  return middle(n) ^ 7;
}
function top(n) {
  for (let i = 0; i < 10000; i++) n = outer(n) & 0xffff;
  return n;
}
for (let n = 0, end = Date.now() + 1200; Date.now() < end; ) n = top(n);
