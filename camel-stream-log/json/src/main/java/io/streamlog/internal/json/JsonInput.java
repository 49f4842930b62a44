package io.streamlog.internal.json;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import io.streamlog.Message;
import io.streamlog.internal.json.BadLineException.Kind;
import io.streamlog.internal.text.HeaderValues;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads what {@link JsonOutput} writes. Only {@code body} is required; {@code offset}, {@code timestamp},
 * {@code partition} and {@code id} are not stored, since an append assigns them.
 */
public final class JsonInput {
    private static final Set<String> FIELDS = Set.of(
            "offset", "timestamp", "partition", "id", "key", "headers", "body", "charset", "attachments", "types");
    /** The stream's or topic's id, the epoch or partition, the offset, and a checksum or time. */
    private static final Pattern MESSAGE_ID =
            Pattern.compile("(\\p{XDigit}{9,16}|[\\p{XDigit}-]{36})-\\p{XDigit}+-\\d+-\\p{XDigit}+");

    private static final String ID_AS_HEADER = "CamelStreamLogId";
    private static final String KEY_AS_HEADER = "CamelStreamLogKey";
    private static final String FORM = "Each line is one object such as {\"body\":\"text\"}, with \"key\", \"headers\""
            + " and \"types\" if needed.";
    private static final String ONE_A_LINE = " To get one object a line, use jq -c . or, for an array, jq -c '.[]'.";
    private static final int MAX_DEPTH = 32;
    private static final int LONGEST_QUOTE = 80;

    /** A number as it was written. Its type is known only once {@code types}, which may come later, has been read. */
    private record Numeral(String text, boolean whole) {}

    private final long lineNumber;

    private JsonInput(long lineNumber) {
        this.lineNumber = lineNumber;
    }

    /**
     * Returns the message on the next line, or null after the last.
     *
     * @throws BadLineException if the line is not a message
     */
    public static @Nullable Message readMessage(LineReader lines) throws IOException {
        return readMessage(lines, null);
    }

    /**
     * Returns the next message with the dedup id that it has in this header, in any letter case. {@code CamelStreamLogId} and
     * {@code CamelStreamLogKey} stand for the fields {@code id} and {@code key}, as they would in a route.
     */
    public static @Nullable Message readMessage(LineReader lines, @Nullable String dedupHeader) throws IOException {
        String line = lines.next();
        if (line == null) {
            return null;
        }
        JsonInput input = new JsonInput(lines.lineNumber());
        Map<String, @Nullable Object> fields = input.fields(line);
        if (hasSendersId(fields) && !ID_AS_HEADER.equalsIgnoreCase(dedupHeader)) {
            throw input.bad("has an \"id\", which is not stored. Put it in \"headers\". " + FORM);
        }
        Message message = input.message(fields);
        return dedupHeader == null ? message : message.withDedupId(input.dedupId(dedupHeader, message, fields));
    }

    /** Returns whether the id is data that would be dropped. A script may have removed the offset of a line and not its id. */
    private static boolean hasSendersId(Map<String, @Nullable Object> fields) {
        Object id = fields.get("id");
        return id != null
                && !fields.containsKey("offset")
                && !(id instanceof String text && MESSAGE_ID.matcher(text).matches());
    }

    private @Nullable String dedupId(String header, Message message, Map<String, @Nullable Object> fields) {
        Object value = ID_AS_HEADER.equalsIgnoreCase(header) ? typed(fields.get("id"), null, "id") : null;
        if (KEY_AS_HEADER.equalsIgnoreCase(header)) {
            value = message.key();
        }
        for (Map.Entry<String, ? extends @Nullable Object> stored :
                message.headers().entrySet()) {
            value = value == null && header.equalsIgnoreCase(stored.getKey()) ? stored.getValue() : value;
        }
        try {
            return HeaderValues.toDedupId(header, value);
        } catch (IllegalArgumentException e) {
            throw bad("has an invalid id. " + e.getMessage());
        }
    }

    private Message message(Map<String, @Nullable Object> fields) {
        if (!fields.containsKey("body")) {
            throw bad("has no \"body\". " + FORM);
        }
        Object types = fields.get("types");
        Object headers = fields.get("headers");
        for (String name : List.of("headers", "types")) {
            if (fields.get(name) != null && !(fields.get(name) instanceof Map)) {
                throw bad("has \"" + name + "\" that are not an object. " + FORM);
            }
        }
        Message message = Message.of(
                key(fields.get("key")),
                headers instanceof Map<?, ?> map ? typedFields(map, entry(types, "headers", ""), "headers") : Map.of(),
                typed(fields.get("body"), entry(types, "body", ""), "body"));
        if (!Message.isStorable(message.body())
                || !message.headers().values().stream().allMatch(Message::isStorable)) {
            throw tooDeep();
        }
        return withAttachments(message.withCharset(charset(fields.get("charset"))), fields.get("attachments"));
    }

    private @Nullable String charset(@Nullable Object charset) {
        if (charset == null || charset instanceof String) {
            return (String) charset;
        }
        throw bad("has a \"charset\" that is not a string. Give a name such as \"ISO-8859-1\".");
    }

    private Message withAttachments(Message message, @Nullable Object attachments) {
        try {
            return attachments == null ? message : message.withAttachments(AttachmentInput.read(attachments));
        } catch (IllegalArgumentException e) {
            throw bad("has invalid \"attachments\": " + e.getMessage());
        }
    }

    private Map<String, @Nullable Object> fields(String line) throws IOException {
        try (JsonParser json = Jackson.FACTORY.createParser(line)) {
            if (json.nextToken() != JsonToken.START_OBJECT) {
                throw bad("is not a JSON object. " + FORM + ONE_A_LINE);
            }
            Map<String, @Nullable Object> fields = new LinkedHashMap<>();
            while (json.nextToken() != JsonToken.END_OBJECT) {
                String name = json.currentName().strip().toLowerCase(Locale.ROOT);
                if (!FIELDS.contains(name)) {
                    throw bad("has the unknown field " + quote(json.currentName()) + ". " + FORM);
                } else if (fields.containsKey(name)) {
                    throw bad("has \"" + name + "\" twice. Keep one.");
                }
                json.nextToken();
                fields.put(name, untyped(json, 0));
            }
            if (json.nextToken() != null) {
                throw bad("goes on after its object." + ONE_A_LINE);
            }
            return fields;
        } catch (JsonProcessingException e) {
            throw bad(syntaxProblem(e));
        }
    }

    private static String syntaxProblem(JsonProcessingException e) {
        String reason = String.valueOf(e.getOriginalMessage());
        if (reason.startsWith("Unexpected end-of-input")) {
            return "ends before its JSON does: it is cut short, or the object spans lines." + ONE_A_LINE;
        }
        JsonLocation where = e.getLocation();
        // What follows these is Jackson's advice to programmers, and its name for the source.
        String brief = reason.replaceFirst("(?s)(: enable | \\(for | \\(not recognized| \\(consider |\n at ).*", "");
        return "is not valid JSON" + (where == null ? "" : " at column " + where.getColumnNr()) + ": "
                + EscapingWriter.escape(brief) + ".";
    }

    private @Nullable Object untyped(JsonParser json, int depth) throws IOException {
        // This only guards the stack: a header's entry in types starts two levels down.
        if (depth > MAX_DEPTH + 2) {
            throw tooDeep();
        }
        return switch (json.currentToken()) {
            case START_OBJECT -> {
                Map<String, @Nullable Object> map = new LinkedHashMap<>();
                while (json.nextToken() != JsonToken.END_OBJECT) {
                    String name = json.currentName();
                    json.nextToken();
                    map.put(name, untyped(json, depth + 1));
                }
                yield map;
            }
            case START_ARRAY -> {
                List<@Nullable Object> list = new ArrayList<>();
                while (json.nextToken() != JsonToken.END_ARRAY) {
                    list.add(untyped(json, depth + 1));
                }
                yield list;
            }
            case VALUE_NUMBER_INT -> new Numeral(json.getText(), true);
            case VALUE_NUMBER_FLOAT -> new Numeral(json.getText(), false);
            case VALUE_TRUE, VALUE_FALSE -> json.getBooleanValue();
            case VALUE_NULL -> null;
            default -> json.getText();
        };
    }

    private @Nullable String key(@Nullable Object key) {
        if (key instanceof Numeral numeral) {
            return numeral.text();
        } else if (key == null || key instanceof String) {
            return (String) key;
        }
        throw bad("has a \"key\" that is not a string. Put it in quotes.");
    }

    private @Nullable Object typed(@Nullable Object value, @Nullable Object type, String path) {
        if (value == null) {
            return null;
        } else if (value instanceof Map<?, ?> map) {
            return typedFields(map, type, path);
        } else if (value instanceof List<?> items) {
            List<@Nullable Object> list = new ArrayList<>();
            for (Object item : items) {
                String index = Integer.toString(list.size());
                list.add(typed(item, entry(type, index, path), path + "." + index));
            }
            return list;
        } else if (type == null) {
            return value instanceof Numeral numeral ? narrowest(numeral, path) : value;
        }
        ValueType named = type instanceof String label ? ValueType.labelled(label) : null;
        if (named == null) {
            throw bad("gives " + quote(path) + " an unknown type. Use one of " + ValueType.labels() + ".");
        }
        try {
            return named.parse(value instanceof Numeral numeral ? numeral.text() : value.toString());
        } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
            throw bad("has a value at " + quote(path) + " that is not a valid " + named.label()
                    + ". Correct it, or its entry in \"types\".");
        }
    }

    private Map<String, @Nullable Object> typedFields(Map<?, ?> fields, @Nullable Object types, String path) {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        for (Map.Entry<?, ?> field : fields.entrySet()) {
            String name = (String) field.getKey();
            map.put(name, typed(field.getValue(), entry(types, name, path), path + "." + name));
        }
        return map;
    }

    private @Nullable Object entry(@Nullable Object types, String name, String path) {
        if (types instanceof Map<?, ?> map) {
            return map.get(name);
        } else if (types == null) {
            return null;
        }
        throw bad("gives one type to " + quote(path) + ", which has parts. Remove its entry from \"types\".");
    }

    /** Picks the usual Java type that holds the number without rounding it. */
    private Object narrowest(Numeral numeral, String path) {
        if (numeral.whole()) {
            BigInteger whole = new BigInteger(numeral.text());
            if (whole.bitLength() < Integer.SIZE) {
                return whole.intValue();
            }
            return whole.bitLength() < Long.SIZE ? Long.valueOf(whole.longValue()) : whole;
        }
        try {
            BigDecimal exact = new BigDecimal(numeral.text());
            Double nearest = Double.valueOf(numeral.text());
            return Double.isFinite(nearest) && BigDecimal.valueOf(nearest).compareTo(exact) == 0 ? nearest : exact;
        } catch (NumberFormatException e) {
            throw bad("has a number at " + quote(path) + " whose exponent is out of range. Put it in quotes.");
        }
    }

    private static String quote(String name) {
        String shown = name.length() > LONGEST_QUOTE ? name.substring(0, LONGEST_QUOTE) + "..." : name;
        return '"' + EscapingWriter.escape(shown) + '"';
    }

    private BadLineException tooDeep() {
        return bad("nests values more than " + MAX_DEPTH + " deep. Give the value as a string.");
    }

    private BadLineException bad(String problem) {
        return new BadLineException(lineNumber, Kind.CONTENT, problem);
    }
}
