/* Turns the JVM's spellings into Java's. Results come from malloc(), and are NULL without memory.
 */
#ifndef AGENT_NAMES_H
#define AGENT_NAMES_H

/* "Ljava/util/Map;", "get", "(Ljava/lang/Object;[I)V" give "java.util.Map.get(Object, int[])". */
char *readable_method_name(const char *class_signature, const char *name, const char *descriptor);

/* "Ljava/util/Map$Entry;" and "Map.java" give "java/util/Map.java". */
char *source_path(const char *class_signature, const char *source_file);

#endif
