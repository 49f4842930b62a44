package io.streamlog.faults.inject;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.LambdaMetafactory;
import java.lang.reflect.InvocationTargetException;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Loads a second copy of the library, which calls {@link Injector#reach} wherever it could run out of heap. The tests'
 * own classes are loaded again too, unchanged, so that they link to that copy.
 */
public final class InjectingLoader extends ClassLoader {
    public InjectingLoader() {
        super(InjectingLoader.class.getClassLoader());
    }

    /** Calls the static method {@code run} of this loader's copy of a class. */
    public void run(Class<?> original, Object... arguments) throws Throwable {
        try {
            Stream.of(loadClass(original.getName()).getMethods())
                    .filter(method -> method.getName().equals("run"))
                    .findFirst()
                    .orElseThrow()
                    .invoke(null, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("io.streamlog.")) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (in == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] code = name.startsWith("io.streamlog.faults.") ? in.readAllBytes() : instrument(name, in);
            return defineClass(name, code, 0, code.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private static byte[] instrument(String name, InputStream code) throws IOException {
        String simpleName = name.substring(name.lastIndexOf('.') + 1);
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        ClassVisitor visitor = new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(
                    int access, String method, String descriptor, String signature, String[] exceptions) {
                MethodVisitor next = super.visitMethod(access, method, descriptor, signature, exceptions);
                return method.equals("<clinit>")
                        ? announcing(simpleName, next)
                        : new SiteMarker(simpleName + "." + method, announcingLambdas(simpleName + "." + method, next));
            }
        };
        new ClassReader(code).accept(visitor, 0);
        return writer.toByteArray();
    }

    private static MethodVisitor announcing(String className, MethodVisitor initialiser) {
        return new MethodVisitor(Opcodes.ASM9, initialiser) {
            @Override
            public void visitCode() {
                super.visitCode();
                announce(Initialisers.INITIALISER, className, initialiser);
            }
        };
    }

    private static MethodVisitor announcingLambdas(String method, MethodVisitor code) {
        return new MethodVisitor(Opcodes.ASM9, code) {
            private int lambdas;

            @Override
            public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
                if (bootstrap.getOwner().equals(Type.getInternalName(LambdaMetafactory.class))) {
                    announce(Initialisers.LAMBDA, method + " #" + ++lambdas, code);
                }
                super.visitInvokeDynamicInsn(name, descriptor, bootstrap, arguments);
            }
        };
    }

    private static void announce(String kind, String name, MethodVisitor code) {
        code.visitLdcInsn(kind + name);
        code.visitMethodInsn(
                Opcodes.INVOKESTATIC,
                Type.getInternalName(Initialisers.class),
                "announce",
                "(Ljava/lang/String;)V",
                false);
    }
}
