import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

/** Each argument is a step that a profiler of interpreted frames could get wrong. */
public class Changes {
  static Instrumentation instrumentation;
  static long sum;

  public static void premain(String options, Instrumentation given) { instrumentation = given; }

  public static class Guest implements LongUnaryOperator {
    static long workAAAA(long s) {
      for (int i = 0; i < 3000000; i++)
        s = (s * 31 + i) % 1000003; // hot line
      return s;
    }

    public long applyAsLong(long s) { return workAAAA(s); }
  }

  static byte[] guestBytes() throws Exception {
    return Changes.class.getResourceAsStream("Changes$Guest.class").readAllBytes();
  }

  static void visit(String name) throws Exception {
    byte[] bytes = new String(guestBytes(), StandardCharsets.ISO_8859_1).replace("workAAAA", name)
        .getBytes(StandardCharsets.ISO_8859_1);
    Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
    sum += ((LongUnaryOperator) hidden.getConstructor().newInstance()).applyAsLong(sum);
  }

  static void visitEven() throws Exception { visit("workEven"); }

  static void visitOdd() throws Exception { visit("workOdd_"); }

  static void beforeRedefinition() { for (int i = 0; i < 5; i++) sum += Guest.workAAAA(sum); }

  static void afterRedefinition() { for (int i = 0; i < 10; i++) sum += Guest.workAAAA(sum); }

  static void copy(long[] from, long[] to) { System.arraycopy(from, 0, to, 0, from.length); }

  static void copyOften() {
    long[] from = new long[4000], to = new long[4000];
    for (long end = System.nanoTime() + 1000000000L; System.nanoTime() < end;)
      for (int i = 0; i < 1000; i++) copy(from, to);
  }

  public static void main(String[] steps) throws Exception {
    switch (steps[0]) {
      case "unload" -> {
        for (int i = 0; i < 8; i++) {
          visitEven();
          System.gc();
          visitOdd();
          System.gc();
        }
      }
      case "redefine" -> {
        beforeRedefinition();
        instrumentation.redefineClasses(new ClassDefinition(Guest.class, guestBytes()));
        afterRedefinition();
      }
      default -> copyOften();
    }
  }
}
