package io.streamlog.benchmarks.load;

import io.streamlog.Message;
import java.util.Map;
import java.util.Random;

/** The message that every benchmark sends: a random body, and three headers of which one numbers it. */
public final class Payload {
    public static final String SEQUENCE = "sequence";
    public static final String ID = "id";
    public static final String TYPE = "type";
    public static final String TYPE_VALUE = "page-view";
    public static final String TENANT = "tenant";
    public static final String TENANT_VALUE = "tenant-0042";

    /** The names and values of the three headers. */
    private static final int HEADER_BYTES =
            (SEQUENCE + TYPE + TYPE_VALUE + TENANT + TENANT_VALUE).length() + Long.BYTES;

    private static final int NUMBER_BITS = 40;

    private Payload() {}

    public static byte[] body(int bytes) {
        byte[] body = new byte[bytes];
        new Random(bytes).nextBytes(body);
        return body;
    }

    /** Returns the message for core's own API. */
    public static Message message(int bodyBytes) {
        return Message.of(null, Map.of(TYPE, TYPE_VALUE, TENANT, TENANT_VALUE, SEQUENCE, 1L), body(bodyBytes));
    }

    /** Returns as many bytes as a body and its headers hold, for the limits, which encode nothing. */
    public static byte[] flat(int bodyBytes) {
        return body(bodyBytes + HEADER_BYTES);
    }

    /** Returns the sequence header of a sender's message; each sender numbers its own from 0. */
    static long sequence(int sender, long number) {
        return ((long) sender << NUMBER_BITS) + number;
    }

    static int senderOf(long sequence) {
        return (int) (sequence >>> NUMBER_BITS);
    }

    static long numberOf(long sequence) {
        return sequence & ((1L << NUMBER_BITS) - 1);
    }
}
