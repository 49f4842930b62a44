package io.streamlog.camel.internal.monitoring;

import io.streamlog.camel.internal.streams.StreamRegistry;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import javax.management.InstanceAlreadyExistsException;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanParameterInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.StandardMBean;

/** Puts a {@link ManagedStore} into the platform's MBean server, with the help that its interface gives. */
final class MBeanRegistration extends StandardMBean {

    private MBeanRegistration(StoreMXBean store) {
        super(store, StoreMXBean.class, true);
    }

    /** Returns what removes it again. */
    static Runnable register(String context, String component, StreamRegistry streams, MetricsSampler sampler) {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        ManagedStore store = new ManagedStore(streams, sampler);
        String name =
                "io.streamlog:type=Store,context=" + ObjectName.quote(context) + ",name=" + ObjectName.quote(component);
        ObjectName registered = registerUnderFreeName(server, new MBeanRegistration(store), name);
        return () -> {
            store.stop();
            unregister(server, registered);
        };
    }

    /** Applications in one JVM often give their CamelContexts the same name. */
    private static ObjectName registerUnderFreeName(MBeanServer server, MBeanRegistration bean, String name) {
        for (int instance = 1; ; instance++) {
            try {
                ObjectName candidate = new ObjectName(instance == 1 ? name : name + ",instance=" + instance);
                return server.registerMBean(bean, candidate).getObjectName();
            } catch (InstanceAlreadyExistsException e) {
                // The next number may be free.
            } catch (JMException e) {
                throw new IllegalStateException("Cannot register " + name, e);
            }
        }
    }

    private static void unregister(MBeanServer server, ObjectName name) {
        try {
            server.unregisterMBean(name);
        } catch (InstanceNotFoundException e) {
            // A client has removed it already.
        } catch (JMException e) {
            throw new IllegalStateException("Cannot unregister " + name, e);
        }
    }

    @Override
    protected String getDescription(MBeanInfo info) {
        return "The directories, streams and consumers of a stream-log component";
    }

    @Override
    protected String getDescription(MBeanAttributeInfo attribute) {
        return helpFor("get" + attribute.getName()).value();
    }

    @Override
    protected String getDescription(MBeanOperationInfo operation) {
        return helpFor(operation.getName()).value();
    }

    @Override
    protected String getDescription(MBeanOperationInfo operation, MBeanParameterInfo parameter, int index) {
        return getParameterName(operation, parameter, index);
    }

    @Override
    protected String getParameterName(MBeanOperationInfo operation, MBeanParameterInfo parameter, int index) {
        return helpFor(operation.getName()).parameters()[index];
    }

    private static StoreMXBean.Help helpFor(String methodName) {
        return Arrays.stream(StoreMXBean.class.getMethods())
                .filter(method -> method.getName().equals(methodName))
                .findFirst()
                .orElseThrow()
                .getAnnotation(StoreMXBean.Help.class);
    }
}
