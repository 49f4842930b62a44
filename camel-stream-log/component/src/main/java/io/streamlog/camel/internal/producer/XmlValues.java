package io.streamlog.camel.internal.producer;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.xml.transform.Source;
import javax.xml.transform.dom.DOMSource;
import org.apache.camel.Exchange;
import org.apache.camel.util.ObjectHelper;
import org.jspecify.annotations.Nullable;
import org.w3c.dom.Node;
import org.w3c.dom.NodeList;

/** Turns XML objects into the text that Camel's own converters give, as a route behind {@code seda:} would see it. */
final class XmlValues {
    /** The codec refuses anything deeper, which includes a collection that contains itself. */
    private static final int MAX_DEPTH = 32;

    /** Without camel-xml-jaxp, Camel would fall back on {@code toString()}. */
    private static final boolean CONVERTIBLE =
            ObjectHelper.loadClass("org.apache.camel.converter.jaxp.XmlConverter", XmlValues.class.getClassLoader())
                    != null;

    private final Exchange exchange;
    private boolean tooDeep;

    private XmlValues(Exchange exchange) {
        this.exchange = exchange;
    }

    /** Returns a copy of a value in which every DOM object, at any depth, is text. The value itself is unchanged. */
    static @Nullable Object withDomAsText(Object value, Exchange exchange) {
        return CONVERTIBLE ? new XmlValues(exchange).copy(value, 0) : value;
    }

    static boolean isConvertibleSource(Object value) {
        return CONVERTIBLE && value instanceof Source;
    }

    static String text(Object xml, Exchange exchange) {
        return exchange.getContext().getTypeConverter().convertTo(String.class, exchange, xml);
    }

    private @Nullable Object copy(@Nullable Object value, int depth) {
        tooDeep |= depth > MAX_DEPTH;
        if (tooDeep) {
            return value;
        } else if (value instanceof Node || value instanceof NodeList || value instanceof DOMSource) {
            return text(value, exchange);
        } else if (value instanceof Object[] array) {
            return copy(Arrays.asList(array), depth);
        } else if (value instanceof List || value instanceof Set) {
            List<@Nullable Object> list = new ArrayList<>();
            ((Collection<?>) value).forEach(element -> list.add(copy(element, depth + 1)));
            return list;
        } else if (value instanceof Map<?, ?> entries) {
            Map<Object, @Nullable Object> map = new LinkedHashMap<>();
            entries.forEach((key, element) -> map.put(key, copy(element, depth + 1)));
            return map;
        }
        return value;
    }
}
