package io.streamlog.faults.inject;

import java.util.regex.Pattern;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Adds a call to the injector at each site of a method: an allocation, or a call out of the library that can allocate. */
final class SiteMarker extends MethodVisitor {
    /** Every other call counts as a site. A method belongs here only if the JDK's code for it allocates nothing. */
    private static final Pattern NEVER_ALLOCATES = Pattern.compile(String.join(
            "|",
            "java/lang/(Object|Record|Enum)\\.<init>",
            "java/.*\\.(equals|hashCode|getClass|compareTo|ordinal|name|wait|notify|notifyAll|getCause)",
            "java/lang/Math\\..*",
            "java/lang/System\\.(nanoTime|currentTimeMillis|arraycopy)",
            "java/lang/Thread\\.(currentThread|interrupt|interrupted|isInterrupted|holdsLock|onSpinWait)",
            "java/lang/String\\.(length|charAt|isEmpty|isBlank|startsWith|endsWith|indexOf|equalsIgnoreCase)",
            "java/lang/(Boolean|Byte|Short|Integer|Long|Float|Double|Number)\\.([a-z]+Value|.*Bits.*|numberOf.*)",
            "java/lang/Character\\.(is.*|getType)",
            "java/lang/invoke/VarHandle\\.(get|set)",
            "java/nio/ByteBuffer\\.(get.*|put.*|position|order|array|hasRemaining)",
            "java/time/Clock\\.millis",
            "java/time/Duration\\.(toNanos|toMillis|toSeconds|isNegative|isZero)",
            "java/util/UUID\\.get.*",
            "java/util/zip/CRC32C\\.(update|getValue|reset)",
            "java/util/Objects\\.(requireNonNull|requireNonNullElse|checkFromIndexSize)",
            "java/util/Optional.*\\.(empty|isPresent|isEmpty|orElse|orElseThrow|getAs.*|ifPresent)",
            "java/util/Iterator\\.(hasNext|remove)",
            "java/util/Map\\$Entry\\.(getKey|getValue)",
            "java/util/.*(Collection|List|Set|Map|Queue|Deque)\\."
                    + "(size|isEmpty|get|getOrDefault|contains|containsKey|(peek|poll|remove)(First|Last)?|clear)",
            "java/util/concurrent/TimeUnit\\.to(Nanos|Millis|Seconds)",
            "java/util/concurrent/atomic/Atomic\\w+\\.(?!<init>|toString).*",
            "java/util/concurrent/locks/LockSupport\\..*",
            "java/util/concurrent/locks/.*\\.(unlock|isHeldByCurrentThread)",
            // These call back into the library, whose own sites count.
            "java/lang/Runnable\\.run",
            "java/util/function/.*\\.(accept|apply.*|get.*|test)"));

    private final String method;
    private int line;
    private int sites;

    SiteMarker(String method, MethodVisitor next) {
        super(Opcodes.ASM9, next);
        this.method = method;
    }

    @Override
    public void visitLineNumber(int number, Label start) {
        line = number;
        super.visitLineNumber(number, start);
    }

    /** The call comes after the instruction, since stack map frames name a new object by the label just before it. */
    @Override
    public void visitTypeInsn(int opcode, String type) {
        super.visitTypeInsn(opcode, type);
        if (opcode == Opcodes.NEW) {
            mark("new " + simpleName(type));
        } else if (opcode == Opcodes.ANEWARRAY) {
            mark("new array");
        }
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
        super.visitIntInsn(opcode, operand);
        if (opcode == Opcodes.NEWARRAY) {
            mark("new array");
        }
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
        super.visitMultiANewArrayInsn(descriptor, dimensions);
        mark("new array");
    }

    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
        super.visitInvokeDynamicInsn(name, descriptor, bootstrap, arguments);
        // What captures nothing is a constant, and a record's equals and hashCode return primitives.
        if (Type.getArgumentCount(descriptor) > 0
                && Type.getReturnType(descriptor).getSort() == Type.OBJECT) {
            mark(bootstrap.getOwner().endsWith("LambdaMetafactory") ? "new lambda" : "new String");
        }
    }

    /** The JVM creates a string constant when it is first used, which in an exception handler is during the failure. */
    @Override
    public void visitLdcInsn(Object value) {
        if (value instanceof String) {
            mark(Injector.CONSTANT);
        }
        super.visitLdcInsn(value);
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        if (!owner.startsWith("io/streamlog/")
                && !NEVER_ALLOCATES.matcher(owner + "." + name).matches()) {
            mark(simpleName(owner) + "." + name);
        }
        super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
    }

    private void mark(String what) {
        super.visitLdcInsn(method + ":" + line + " #" + ++sites + " " + what);
        super.visitMethodInsn(
                Opcodes.INVOKESTATIC, Type.getInternalName(Injector.class), "reach", "(Ljava/lang/String;)V", false);
    }

    private static String simpleName(String type) {
        return type.substring(type.lastIndexOf('/') + 1);
    }
}
