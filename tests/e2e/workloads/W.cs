using System.Diagnostics;

class W {
  static long LeafHot(int n) {
    long s = 0;
    for (int i = 0; i < n; i++)
      s = (s * 31 + i) % 1000003;
    return s;
  }
  static void Main() {
    long s = 0;
    for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 800;) s += LeafHot(20000);
    if (s == 42) System.Console.WriteLine(s);
  }
}
