package io.streamlog.camel.internal.producer;

import io.streamlog.Message;
import io.streamlog.StreamSettings;
import io.streamlog.camel.internal.tracing.TracedSend;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.camel.Exchange;
import org.apache.camel.InvalidPayloadException;
import org.apache.camel.support.DefaultMessage;
import org.jspecify.annotations.Nullable;

/** Builds the messages of a send with {@code batch=true}. The body can be sent again afterwards. Thread-safe. */
final class BatchMapper {
    /** As many as a stream takes at once, so that an endless {@code Iterable} cannot exhaust the heap. */
    private static final int MAX_ELEMENTS = 1_000_000;

    private final MessageMapper mapper;
    private final @Nullable DedupHeader dedup;

    BatchMapper(MessageMapper mapper, @Nullable DedupHeader dedup) {
        this.mapper = mapper;
        this.dedup = dedup;
    }

    Send.Batch toBatch(Exchange exchange, StreamSettings settings) throws IOException, InvalidPayloadException {
        List<@Nullable Object> elements = elementsOf(exchange);
        List<Message> messages = new ArrayList<>(elements.size());
        Exchange shared = copyForElements(exchange);
        TracedSend traced = TracedSend.of(exchange);
        Message plain = null;
        for (int i = 0; i < elements.size(); i++) {
            Object element = elements.get(i);
            if (plain != null && isLike(element, plain.body())) {
                messages.add(withBody(plain, element));
                continue;
            }
            // It is given the span's context, and for that must be copied as a message is.
            if (traced != null && element instanceof Exchange own && TracedSend.lacksContext(own.getMessage())) {
                element = own.getMessage();
            }
            try {
                if (element instanceof Exchange own) {
                    messages.add(withId(mapper.toMessage(own, settings), own.getMessage()));
                } else if (element instanceof org.apache.camel.Message own) {
                    messages.add(withId(ofMessage(own, exchange, settings), own));
                } else {
                    shared.getMessage().setBody(element);
                    try {
                        Message mapped = mapper.toMessage(shared, settings);
                        plain = withUnchangedBody(mapped, element);
                        messages.add(plain != null ? plain : mapped);
                    } finally {
                        keepIfReplaced(shared.getMessage().getBody(), elements, i, exchange);
                    }
                }
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        "Element " + i + " of the batch is invalid, so none was stored. " + e.getMessage(),
                        e.getCause());
            }
        }
        if (traced != null) {
            traced.setBatch(messages);
        }
        return dedup == null ? new Send.Batch(messages, null) : withIds(messages, dedup.idOf(exchange), dedup);
    }

    /** A message of {@code file:} or the like would give its own content in place of a null element. */
    private static Exchange copyForElements(Exchange exchange) {
        DefaultMessage plain = new DefaultMessage(exchange.getContext());
        plain.copyFrom(exchange.getMessage());
        Exchange copy = exchange.copy();
        copy.setMessage(plain);
        return copy;
    }

    /** Returns the message as a model for further elements, or null if its element had to be read or converted. */
    @SuppressWarnings("ReferenceEquality")
    private static @Nullable Message withUnchangedBody(Message mapped, @Nullable Object element) {
        return mapped.body() == element ? withBody(mapped, element) : null;
    }

    /** Returns whether an element would be mapped like an earlier one that was left unchanged. */
    private static boolean isLike(@Nullable Object element, @Nullable Object earlier) {
        return element != null
                && earlier != null
                && element.getClass() == earlier.getClass()
                && Message.isStorable(element);
    }

    /** Shares all other parts with the model, so that the stream encodes them only once. */
    private static Message withBody(Message model, @Nullable Object body) {
        Message message = Message.of(model.key(), model.headers(), body).withCharset(model.charset());
        return model.attachments().isEmpty() ? message : message.withAttachments(model.attachments());
    }

    private static List<@Nullable Object> elementsOf(Exchange exchange) {
        Object body = exchange.getMessage().getBody();
        List<@Nullable Object> elements = new ArrayList<>();
        // A path, bytes and characters are each one body, whatever their types say.
        if (body instanceof Iterable<?> iterable && !(body instanceof Path)) {
            // Only a Collection is sure to give its elements again. A retry must not succeed with what is left.
            boolean singleUse = !(body instanceof Collection);
            if (singleUse) {
                exchange.getMessage().setBody(SingleUseBodies.PARTLY_READ_ITERABLE);
            }
            for (Object element : iterable) {
                if (elements.size() == MAX_ELEMENTS) {
                    throw new IllegalArgumentException(
                            "The batch has more than 1,000,000 elements. Send smaller batches; nothing was stored.");
                }
                elements.add(element);
            }
            if (singleUse) {
                exchange.getMessage().setBody(elements);
            }
        } else if (body != null && body.getClass().isArray() && !(body instanceof byte[] || body instanceof char[])) {
            for (int i = 0; i < Array.getLength(body); i++) {
                elements.add(Array.get(body, i));
            }
        } else {
            throw new IllegalArgumentException("With batch=true the body must be an Iterable or an array of bodies,"
                    + " Messages or Exchanges, but it is "
                    + (body == null ? "null" : "a " + body.getClass().getTypeName())
                    + ". Turn it into a List first, as unmarshal().csv() does, or send it without batch=true.");
        }
        return elements;
    }

    /** A message may have no exchange, or one that has gone on with another message. */
    private Message ofMessage(org.apache.camel.Message element, Exchange batch, StreamSettings settings)
            throws IOException, InvalidPayloadException {
        Exchange own = Objects.requireNonNullElse(element.getExchange(), batch).copy();
        own.setMessage(element.copy());
        TracedSend.passContextOn(batch, own.getMessage());
        try {
            return mapper.toMessage(own, settings);
        } finally {
            element.setBody(own.getMessage().getBody());
        }
    }

    /** A stream that can be read only once has been replaced by its content. */
    @SuppressWarnings("ReferenceEquality")
    private static void keepIfReplaced(
            @Nullable Object now, List<@Nullable Object> elements, int index, Exchange exchange) {
        if (now != elements.get(index)) {
            elements.set(index, now);
            exchange.getMessage().setBody(elements);
        }
    }

    private Message withId(Message message, org.apache.camel.Message element) {
        return dedup == null ? message : message.withDedupId(dedup.idOf(element));
    }

    /** Camel copies headers between a whole and its parts, so the same id on both belongs to only one of them. */
    private static Send.Batch withIds(List<Message> messages, @Nullable String batchId, DedupHeader dedup) {
        List<@Nullable String> ids =
                messages.stream().<@Nullable String>map(Message::dedupId).toList();
        boolean allHaveIds = ids.stream().allMatch(Objects::nonNull);
        if (batchId == null && !allHaveIds) {
            dedup.noteMissing();
        }
        // An aggregator's result has the headers of one element, and may hold other elements the next time.
        String ownId = allHaveIds && Collections.frequency(ids, batchId) == 1 ? null : batchId;
        if (ownId != null) {
            messages.replaceAll(message -> ownId.equals(message.dedupId()) ? message.withDedupId(null) : message);
        }
        Set<String> seen = new HashSet<>();
        for (Message message : messages) {
            if (dedup.isMessageId() && message.dedupId() != null && !seen.add(message.dedupId())) {
                throw dedup.sharedId("Elements of the batch");
            }
        }
        return new Send.Batch(messages, ownId);
    }
}
