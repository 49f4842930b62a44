package io.streamlog.internal.json;

import io.streamlog.Attachment;
import io.streamlog.internal.text.Text;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads the {@code attachments} field of a line from its parsed JSON. */
final class AttachmentInput {
    private AttachmentInput() {}

    /** Throws {@link IllegalArgumentException}, with a sentence that names the fault, if the field is not valid. */
    static List<Attachment> read(Object field) {
        List<Attachment> attachments = new ArrayList<>();
        for (Object item : as(List.class, field, "attachments", "an array")) {
            String path = "attachments[" + attachments.size() + "]";
            attachments.add(attachment(as(Map.class, item, path, "an object"), path));
        }
        return attachments;
    }

    private static Attachment attachment(Map<?, ?> json, String path) {
        Map<String, @Nullable Object> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        json.forEach((name, value) -> fields.put(((String) name).strip(), value));
        if (fields.size() < json.size()) {
            throw new IllegalArgumentException(path + " has a field twice. Keep one.");
        }
        Attachment attachment = Attachment.of(
                text(fields.remove("name"), path + ".name"),
                optionalText(fields.remove("contentType"), path + ".contentType"),
                optionalText(fields.remove("fileName"), path + ".fileName"),
                headers(fields.remove("headers"), path + ".headers"),
                bytes(text(fields.remove("base64"), path + ".base64"), path + ".base64"));
        if (!fields.isEmpty()) {
            throw new IllegalArgumentException(path + " has the unknown field "
                    + Text.quote(fields.keySet().iterator().next())
                    + ". Use name, contentType, fileName, headers and base64.");
        }
        return attachment;
    }

    private static Map<String, List<String>> headers(@Nullable Object json, String path) {
        Map<String, List<String>> headers = new LinkedHashMap<>();
        Map<?, ?> fields = json == null ? Map.of() : as(Map.class, json, path, "an object");
        fields.forEach((name, value) -> {
            String header = path + "[" + Text.quote((String) name) + "]";
            List<?> values = value instanceof String ? List.of(value) : as(List.class, value, header, "an array");
            headers.put(
                    (String) name,
                    values.stream()
                            .map(each -> text(each, "Each value of " + header))
                            .toList());
        });
        return headers;
    }

    private static byte[] bytes(String base64, String path) {
        try {
            return Base64.getDecoder().decode(base64);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(path + " must be Base64, without line breaks.", e);
        }
    }

    private static @Nullable String optionalText(@Nullable Object json, String path) {
        return json == null ? null : text(json, path);
    }

    private static String text(@Nullable Object json, String path) {
        return as(String.class, json, path, "a string");
    }

    private static <T> T as(Class<T> type, @Nullable Object json, String path, String expected) {
        if (json == null || !type.isInstance(json)) {
            throw new IllegalArgumentException(path + " must be " + expected + ".");
        }
        return type.cast(json);
    }
}
