package shop;

import java.lang.invoke.MethodHandles;
import java.util.function.LongUnaryOperator;

public class Till {
  static long turns;

  static class Sum {
    static long leaf(long s, int[] prices) {
      for (int price : prices)
        s = (s * 31 + price) % 1000003; // hot line
      return s;
    }
  }

  static long mid(long s, int[] prices) {
    return Sum.leaf(s, prices) + 1; // calls leaf
  }

  static long outer(long s, int[] prices) {
    turns++;
    s = mid(s, prices); // calls mid
    return s + turns;
  }

  static long run(long s, int[] prices) {
    for (int i = 0; i < 20; i++) {
      s = s * 3 + turns;
      s = outer(s, prices); // calls outer
      turns ^= s;
    }
    return s;
  }

  public static class Guest implements LongUnaryOperator {
    public long applyAsLong(long s) { return s * 7 + 1; }
  }

  static void visit() throws Exception {
    byte[] bytes = Till.class.getResourceAsStream("Till$Guest.class").readAllBytes();
    Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
    LongUnaryOperator guest = (LongUnaryOperator) hidden.getConstructor().newInstance();
    for (int i = 0; i < 2000; i++)
      turns = guest.applyAsLong(turns);
  }

  static void afterUnloading\uD835\uDC65() { turns++; }

  static void work(int rounds) {
    int[] prices = new int[200];
    for (int i = 0; i < rounds; i++)
      turns += run(turns, prices);
  }

  // Each argument is a step: a number of rounds, "unload", or "wait" for a line of input.
  public static void main(String[] steps) throws Exception {
    for (String step : steps) {
      if (step.equals("wait")) {
        System.out.println("waiting");
        System.in.read();
      } else if (step.equals("unload")) {
        for (int i = 0; i < 20; i++)
          visit();
        System.gc();
        System.gc();
        for (int i = 0; i < 2000; i++)
          afterUnloading\uD835\uDC65();
      } else {
        work(Integer.parseInt(step));
      }
    }
    System.out.println("done");
  }
}
