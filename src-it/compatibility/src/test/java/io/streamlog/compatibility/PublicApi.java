package io.streamlog.compatibility;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Describes the public packages as lines of {@code type: fact}, where each fact is one that a user's code can rely on. */
final class PublicApi {
    private static final Pattern PUBLIC_CLASS =
            Pattern.compile("io/streamlog/(camel/|test/)?[A-Z][^/]*(?<!Configurer|UriFactory)\\.class");
    private static final Set<String> OF_OBJECT = Set.of("equals", "hashCode", "toString");

    private PublicApi() {}

    static List<String> of(List<Path> jars, ClassLoader loader) throws IOException, ReflectiveOperationException {
        Set<String> lines = new TreeSet<>();
        for (Path jar : jars) {
            try (ZipFile zip = new ZipFile(jar.toFile())) {
                for (String entry : zip.stream().map(ZipEntry::getName).toList()) {
                    if (PUBLIC_CLASS.matcher(entry).matches()) {
                        Class<?> type =
                                loader.loadClass(entry.replace(".class", "").replace('/', '.'));
                        if (isPublic(type)) {
                            factsOf(type).forEach(fact -> lines.add(shorten(type.getName() + ": " + fact)));
                        }
                    }
                }
            }
        }
        lines.removeIf(line -> line.contains("internal."));
        return List.copyOf(lines);
    }

    private static boolean isPublic(Class<?> type) {
        return Modifier.isPublic(type.getModifiers())
                && (type.getEnclosingClass() == null || isPublic(type.getEnclosingClass()));
    }

    private static List<String> factsOf(Class<?> type) throws IllegalAccessException {
        List<String> facts = new ArrayList<>(List.of(kindOf(type)));
        Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                .filter(parent ->
                        !Set.of(Object.class, Record.class, Enum.class).contains(parent))
                .forEach(parent -> facts.add("is a " + parent.getName()));
        for (Field field : type.getDeclaredFields()) {
            if (field.isEnumConstant()) {
                facts.add(field.getName());
            } else if (Modifier.isPublic(field.getModifiers())) {
                boolean isText = Modifier.isStatic(field.getModifiers()) && field.getType() == String.class;
                facts.add(field.getGenericType().getTypeName() + " " + field.getName()
                        + (isText ? " = " + field.get(null) : ""));
            }
        }
        for (Constructor<?> constructor : type.getConstructors()) {
            facts.add("new" + parametersOf(constructor));
        }
        for (Method method : type.getMethods()) {
            if (isOwn(method, type)) {
                facts.add((Modifier.isStatic(method.getModifiers()) ? "static " : "")
                        + (Modifier.isAbstract(method.getModifiers()) ? "abstract " : "")
                        + method.getGenericReturnType().getTypeName() + " " + method.getName() + parametersOf(method));
            }
        }
        return facts;
    }

    private static String kindOf(Class<?> type) {
        if (type.isRecord()) {
            return Stream.of(type.getRecordComponents())
                    .map(component -> component.getGenericType().getTypeName() + " " + component.getName())
                    .collect(joining(", ", "record(", ")"));
        }
        return type.isEnum() ? "enum" : type.isInterface() ? "interface" : "class";
    }

    /** Includes what the type inherits from an internal class, and leaves out what its kind implies. */
    private static boolean isOwn(Method method, Class<?> type) {
        String name = method.getName();
        boolean implied = OF_OBJECT.contains(name)
                || (type.isEnum() && Set.of("values", "valueOf").contains(name))
                || (type.isRecord()
                        && Stream.of(type.getRecordComponents())
                                .anyMatch(component -> component.getAccessor().equals(method)));
        return !implied && method.getDeclaringClass().getName().startsWith("io.streamlog.");
    }

    private static String parametersOf(Executable executable) {
        String parameters = namesOf(executable.getGenericParameterTypes());
        String thrown = namesOf(executable.getGenericExceptionTypes());
        return "(" + (executable.isVarArgs() ? parameters.replaceAll("\\[]$", "...") : parameters) + ")"
                + (thrown.isEmpty() ? "" : " throws " + thrown);
    }

    private static String namesOf(Type[] types) {
        return Stream.of(types).map(Type::getTypeName).collect(joining(", "));
    }

    private static String shorten(String line) {
        return line.replaceAll("io\\.streamlog\\.|java\\.(lang|util|time)\\.(?=[A-Z])", "");
    }
}
