package example;

import io.streamlog.camel.StreamLogConstants;
import org.apache.camel.CamelContext;
import org.apache.camel.Message;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;

public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws Exception {
        try (CamelContext context = new DefaultCamelContext()) {
            RouteBuilder.addRoutes(
                    context,
                    routes -> routes.from("stream-log:orders?consumer-name=billing")
                            .to("seda:billed"));
            context.start();
            context.createProducerTemplate().sendBody("stream-log:orders", "hello");
            Message billed = context.createConsumerTemplate()
                    .receive("seda:billed", 60_000)
                    .getMessage();
            System.out.println(StreamLogConstants.class.getModule().getName() + " received " + billed.getBody() + " at "
                    + billed.getHeader(StreamLogConstants.OFFSET));
        }
    }
}
