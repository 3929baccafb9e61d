/* known_frames.c: the table covers the libraries of .NET Core 3.1 to .NET 11 on Linux, Windows and macOS.
 *
 * The JIT inlines a call into native code, so the table names the callers of a blocking call as well as the call.
 * A generated P/Invoke is `<Name>g____PInvoke|1_0`, which is why many patterns start a method's name with `*`. */
#include "names/known_frames.h"

#include <pthread.h>

#include "model/stack_tree.h"
#include "names/frame_name.h"

#define THREADING "System.Threading."
#define COMPILER "System.Runtime.CompilerServices."
#define TRACING "System.Diagnostics.Tracing."
#define SOCKETS "System.Net.Sockets."
#define CERTIFICATES "System.Security.Cryptography.X509Certificates."
#define UNIX "Interop+Sys."
#define WINDOWS "Interop+Kernel32."

/* A function may fit several rows. It takes each field from the first of them that sets it. */
static const struct row {
    const char *pattern; /* for tm_name_fits, over Namespace.Type.Method */
    enum tm_call_kind call;
    enum tm_frame_role role;
    enum tm_async_role async;
    enum tm_recorder_role recorder;
    const char *thread;
} rows[] = {
    /* Sleeping and joining */
    {THREADING "Thread.Sleep*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Thread.<Sleep*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Thread.UninterruptibleSleep0", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Thread.Join*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Thread.<Join*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Thread.*ReentrantWaitAny*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {WINDOWS "*Sleep*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    /* Locks */
    {THREADING "Monitor.*Enter_Slowpath*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Monitor.*ReliableEnter*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Monitor.Enter", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Monitor.TryEnter", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Monitor.Wait", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Monitor.<Wait*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Monitor.ObjWait", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Condition.Wait", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Lock.*Enter*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Lock.Wait", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "LowLevelLock.*Acquire*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "LowLevelMonitor.Acquire*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "LowLevelMonitor.Wait*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "NamedMutexProcessData*.*AcquireLock*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "ReaderWriterLock.Acquire*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "ReaderWriterLockSlim.*Wait*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "ReaderWriterLockSlim+SpinLock.Enter*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "SpinLock.ContinueTryEnter*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {UNIX "*LowLevelMonitor_Acquire*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {UNIX "*LowLevelMonitor_*Wait*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {UNIX "*LowLevelCrossProcessMutex_Acquire*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {WINDOWS "*EnterCriticalSection*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    /* Events, semaphores and tasks */
    {THREADING "WaitHandle.Wait*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "WaitHandle.<Wait*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "WaitHandle.InternalWaitOne", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "WaitHandle.*SignalAndWait*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "WaitSubsystem*.Wait*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "WaitSubsystem*.*Sleep*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "WaitSubsystem.SignalAndWait", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "ManualResetEventSlim.Wait", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "SemaphoreSlim.Wait", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "SemaphoreSlim.WaitCore", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "SemaphoreSlim.WaitUntilCountOrTimeout", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "CountdownEvent.Wait", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Barrier.*Wait", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "SynchronizationContext.*Wait*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Tasks.Task.InternalWait*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Tasks.Task.SpinThenBlockingWait", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Tasks.Task.SpinWait", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Tasks.Task.Wait", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Tasks.Task.WaitAll*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Tasks.Task.WaitAny*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "Tasks.Task`1*.GetResultCore", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {"System.GC.*WaitFor*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {WINDOWS "*WaitFor*Object*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {WINDOWS "*SignalObjectAndWait*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {"Interop+Ole32.*CoWaitForMultipleHandles*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    /* Where the idle pool parks */
    {THREADING "LowLevelLifoSemaphore.Wait*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "LowLevelLifoSemaphore.<Wait*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "LowLevelLifoSemaphore.Block", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "LowLevelThreadBlocker.*Wait", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "LowLevelFutex.WaitOnAddress*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {THREADING "PortableThreadPool+IOCompletionPoller.Poll*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {"Interop+*WaitOnAddress*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    {WINDOWS "*GetQueuedCompletionStatus*", .call = TM_CALL_WAIT, .role = TM_ROLE_PLUMBING},
    /* Spinning and yielding */
    {THREADING "SpinWait.Spin*", .call = TM_CALL_SPIN},
    {THREADING "Thread.*SpinWait*", .call = TM_CALL_SPIN},
    {THREADING "Thread.*Yield*", .call = TM_CALL_SPIN},
    {UNIX "*SchedYield*", .call = TM_CALL_SPIN},
    {WINDOWS "*SwitchToThread*", .call = TM_CALL_SPIN},
    /* Only the runtime's own locks and semaphores spin with these. */
    {THREADING "LowLevelSpinWaiter.*Wait*", .call = TM_CALL_WAIT},
    {THREADING "Backoff.Exponential", .call = TM_CALL_WAIT},
    /* Waking another thread */
    {THREADING "LowLevel*.*Wake*", .call = TM_CALL_WORK},
    {THREADING "WaitSubsystem*.TrySignal*", .call = TM_CALL_WORK},
    {THREADING "WaitSubsystem*.Signal*", .call = TM_CALL_WORK},
    {THREADING "PortableThreadPool*.MaybeAddWorkingWorker", .call = TM_CALL_WORK},
    /* The loops of the pool, the timers and the runtime's other threads */
    {THREADING "PortableThreadPool+WorkerThread.WorkerThreadStart", .call = TM_CALL_WAIT,
     .thread = TM_POOL_THREAD_NAME},
    {THREADING "PortableThreadPool+GateThread.GateThreadStart", .call = TM_CALL_WAIT, .thread = ".NET TP Gate"},
    {THREADING "PortableThreadPool+WaitThread.WaitThreadStart", .call = TM_CALL_WAIT, .thread = ".NET TP Wait"},
    {THREADING "TimerQueue.TimerThread", .call = TM_CALL_WAIT, .thread = ".NET Timer"},
    {SOCKETS "SocketAsyncEngine.EventLoop", .call = TM_CALL_WAIT, .thread = ".NET Sockets"},
    {"System.IO.FileSystemWatcher*.ProcessEvents", .call = TM_CALL_WAIT, .thread = ".NET File Watcher"},
    {"Microsoft.AspNetCore.Server.Kestrel.*.Heartbeat.TimerLoop", .call = TM_CALL_WAIT, .thread = "Kestrel Timer"},
    {"System.Diagnostics.Tracing.CounterGroup.PollForValues", .call = TM_CALL_WAIT},
    {"System.Diagnostics.Tracing.EventPipeInternal.*WaitForSessionSignal*", .call = TM_CALL_WAIT},
    {"System.Diagnostics.Tracing.EventPipeEventDispatcher.DispatchEventsToEventListeners", .call = TM_CALL_WAIT},
    {"System.Runtime.__Finalizer.ProcessFinalizers", .call = TM_CALL_WAIT},
    {"Microsoft.AspNetCore.Server.Kestrel.Transport.Libuv.*.LibuvFunctions.Run", .call = TM_CALL_WAIT},
    {"Microsoft.Extensions.Logging.Console.ConsoleLoggerProcessor.TryDequeue", .call = TM_CALL_WAIT},
    /* Waiting for a new thread to start, or for an item of a queue */
    {THREADING "Thread.StartCore", .call = TM_CALL_WAIT},
    {"System.Collections.Concurrent.BlockingCollection`1*WithNoTimeValidation", .call = TM_CALL_WAIT},
    /* Sockets and name lookup */
    {SOCKETS "SocketAsyncContext.Accept", .call = TM_CALL_WAIT},
    {SOCKETS "SocketAsyncContext.Connect", .call = TM_CALL_WAIT},
    {SOCKETS "SocketAsyncContext.Receive", .call = TM_CALL_WAIT},
    {SOCKETS "SocketAsyncContext.ReceiveFrom", .call = TM_CALL_WAIT},
    {SOCKETS "SocketAsyncContext.ReceiveMessageFrom", .call = TM_CALL_WAIT},
    {SOCKETS "SocketAsyncContext.PerformSyncOperation*", .call = TM_CALL_WAIT},
    {SOCKETS "SocketPal.Poll", .call = TM_CALL_WAIT},
    {SOCKETS "SocketPal.Accept", .call = TM_CALL_WAIT},
    {SOCKETS "SocketPal.Connect", .call = TM_CALL_WAIT},
    {SOCKETS "SocketPal.Select*", .call = TM_CALL_WAIT},
    {SOCKETS "Socket.Accept", .call = TM_CALL_WAIT},
    {SOCKETS "Socket.DoConnect", .call = TM_CALL_WAIT},
    {SOCKETS "Socket.Poll", .call = TM_CALL_WAIT},
    {SOCKETS "Socket.Receive", .call = TM_CALL_WAIT},
    {SOCKETS "Socket.ReceiveFrom", .call = TM_CALL_WAIT},
    {SOCKETS "Socket.ReceiveMessageFrom", .call = TM_CALL_WAIT},
    {SOCKETS "Socket.Select", .call = TM_CALL_WAIT},
    {"System.Net.NameResolutionPal.TryGet*Info", .call = TM_CALL_WAIT},
    {"System.Net.NetworkInformation.NetworkChange.*Loop*", .call = TM_CALL_WAIT},
    {"System.Net.HttpListener.GetContext", .call = TM_CALL_WAIT},
    {UNIX "*GetHostEntryForName*", .call = TM_CALL_WAIT},
    {UNIX "*GetNameInfo*", .call = TM_CALL_WAIT},
    {UNIX "*ReadEvents*", .call = TM_CALL_WAIT},
    {UNIX "Select", .call = TM_CALL_WAIT},
    {UNIX "*WaitForSocketEvents*", .call = TM_CALL_WAIT},
    {UNIX "Poll", .call = TM_CALL_WAIT},
    {UNIX "<Poll>*", .call = TM_CALL_WAIT},
    {"Interop+Winsock.*GetAddrInfoW*", .call = TM_CALL_WAIT},
    {"Interop+Winsock.*GetNameInfoW*", .call = TM_CALL_WAIT},
    {"Interop+Winsock.*select*", .call = TM_CALL_WAIT},
    /* Pipes, serial ports and the console */
    {"System.IO.Pipes.PipeStream.Read", .call = TM_CALL_WAIT},
    {"System.IO.Pipes.PipeStream.ReadCore", .call = TM_CALL_WAIT},
    {"System.IO.Pipes.PipeStream.WaitForPipeDrain", .call = TM_CALL_WAIT},
    {"System.IO.Pipes.NamedPipeServerStream.WaitForConnection", .call = TM_CALL_WAIT},
    {"System.IO.Pipes.NamedPipeClientStream.*Connect", .call = TM_CALL_WAIT},
    {"System.IO.Pipes.NamedPipeClientStream.ConnectInternal", .call = TM_CALL_WAIT},
    {"System.IO.Ports.SerialStream*Loop", .call = TM_CALL_WAIT},
    {"System.IO.Ports.SerialStream*WaitForCommEvent", .call = TM_CALL_WAIT},
    {"System.IO.Ports.SerialStream.PollEvents", .call = TM_CALL_WAIT},
    {"System.IO.StdInReader.Read*", .call = TM_CALL_WAIT},
    {"System.ConsolePal.Read*", .call = TM_CALL_WAIT},
    {"System.ConsolePal+*ConsoleStream.Read*", .call = TM_CALL_WAIT},
    {UNIX "*ReadStdin*", .call = TM_CALL_WAIT},
    {WINDOWS "*ReadConsole*", .call = TM_CALL_WAIT},
    {WINDOWS "*ConnectNamedPipe*", .call = TM_CALL_WAIT},
    {WINDOWS "*WaitNamedPipe*", .call = TM_CALL_WAIT},
    /* Child processes */
    {"System.Diagnostics.Process.WaitFor*", .call = TM_CALL_WAIT},
    {"System.Diagnostics.Process.TryWaitForExitStatus", .call = TM_CALL_WAIT},
    {"System.Diagnostics.Process.PollForPipeActivity", .call = TM_CALL_WAIT},
    {"Microsoft.Win32.SafeHandles.SafeProcessHandle.*WaitForExit", .call = TM_CALL_WAIT},
    {"Microsoft.Win32.SafeHandles.SafeProcessHandle.*WaitForExitCore", .call = TM_CALL_WAIT},
    {"Interop+User32.*WaitForInputIdle*", .call = TM_CALL_WAIT},
    {"System.Diagnostics.ProcessWaitState.WaitForExit", .call = TM_CALL_WAIT},
    {UNIX "*WaitPid*", .call = TM_CALL_WAIT},
    /* File watchers, file locks and the disk */
    {"System.IO.FileSystemWatcher*.TryReadEvent*", .call = TM_CALL_WAIT},
    {"System.IO.FileSystemWatcher*.WatchForFileSystemEventsThreadStart", .call = TM_CALL_WAIT},
    {"Interop+RunLoop.*CFRunLoopRun*", .call = TM_CALL_WAIT},
    {UNIX "*FSync*", .call = TM_CALL_WAIT},
    {UNIX "*MSync*", .call = TM_CALL_WAIT},
    {WINDOWS "*FlushFileBuffers*", .call = TM_CALL_WAIT},
    {WINDOWS "*GetOverlappedResult*", .call = TM_CALL_WAIT},
    {WINDOWS "*ReadDirectoryChanges*", .call = TM_CALL_WAIT},
    /* Message loops */
    {"*.GetMessageA", .call = TM_CALL_WAIT},
    {"*.GetMessageW", .call = TM_CALL_WAIT},
    {"*NativeMethods.*GetMessage*", .call = TM_CALL_WAIT},
    {"*PInvoke*.WaitMessage", .call = TM_CALL_WAIT},
    {"*User32.WaitMessage", .call = TM_CALL_WAIT},
    {"*.MsgWaitForMultipleObjects*", .call = TM_CALL_WAIT},
    {"System.Windows.Threading.Dispatcher.GetMessage", .call = TM_CALL_WAIT},
    /* Native clients that wait for a server */
    {"Microsoft.Data.SqlClient.*SNIReadSync*", .call = TM_CALL_WAIT},
    {"System.Data.SqlClient.*SNIReadSync*", .call = TM_CALL_WAIT},
    {"Interop+Odbc.*", .call = TM_CALL_WAIT},
    {"Grpc.Core.Internal.*completion_queue_next*", .call = TM_CALL_WAIT},
    {"Grpc.Core.Internal.CompletionQueueSafeHandle.*", .call = TM_CALL_WAIT},
    {"Confluent.Kafka.Impl.*Poll*", .call = TM_CALL_WAIT},
    {"Confluent.Kafka.Impl.*poll*", .call = TM_CALL_WAIT},
    /* A chain of certificates may be fetched from the network. */
    {CERTIFICATES "X509Certificate2.Verify", .call = TM_CALL_IO},
    {CERTIFICATES "X509Chain.Build", .call = TM_CALL_IO},
    {"*.ChainPal.BuildChain", .call = TM_CALL_IO},
    {"*.SecTrustChainPal.Execute", .call = TM_CALL_IO},
    {"Interop+Crypt32.*CertGetCertificateChain*", .call = TM_CALL_IO},
    {"Interop+AppleCrypto.*X509ChainEvaluate*", .call = TM_CALL_IO},
    /* Compression */
    {"System.IO.Compression.*", .call = TM_CALL_WORK},
    {"Interop+ZLib.*", .call = TM_CALL_WORK},
    {"Interop+zlib.*", .call = TM_CALL_WORK},
    {"Interop+Brotli.*", .call = TM_CALL_WORK},
    {"ZstdNet.*", .call = TM_CALL_WORK},
    /* Cryptography */
    {"System.Security.Cryptography.*", .call = TM_CALL_WORK},
    {"Internal.Cryptography.*", .call = TM_CALL_WORK},
    {"System.Net.Security.SslStreamPal.*", .call = TM_CALL_WORK},
    {"Interop+Crypto.*", .call = TM_CALL_WORK},
    {"Interop+Ssl.*", .call = TM_CALL_WORK},
    {"Interop+OpenSsl.*", .call = TM_CALL_WORK},
    {"Interop+BCrypt.*", .call = TM_CALL_WORK},
    {"Interop+NCrypt.*", .call = TM_CALL_WORK},
    {"Interop+Crypt32.*", .call = TM_CALL_WORK},
    {"Interop+SspiCli.*cryptMessage*", .call = TM_CALL_WORK},
    {"Interop+AppleCrypto.*", .call = TM_CALL_WORK},
    {"Sodium.*", .call = TM_CALL_WORK},
    /* Databases that run in the process */
    {"Microsoft.Data.Sqlite.*", .call = TM_CALL_WORK},
    {"System.Data.SQLite.*", .call = TM_CALL_WORK},
    {"SQLitePCL.*", .call = TM_CALL_WORK},
    {"SQLite.*", .call = TM_CALL_WORK},
    {"DuckDB.NET.*", .call = TM_CALL_WORK},
    {"RocksDbSharp.*", .call = TM_CALL_WORK},
    {"LightningDB.*", .call = TM_CALL_WORK},
    /* The JIT, the loader and the runtime's other services */
    {"System.Runtime.CompilerServices.InitHelpers.*", .call = TM_CALL_WORK},
    {"System.Runtime.CompilerServices.GenericsHelpers.*", .call = TM_CALL_WORK},
    {"System.Runtime.CompilerServices.VirtualDispatchHelpers.*", .call = TM_CALL_WORK},
    {"System.Runtime.CompilerServices.RuntimeHelpers.*Compile*", .call = TM_CALL_WORK},
    {"System.Runtime.CompilerServices.RuntimeHelpers.*Prepare*", .call = TM_CALL_WORK},
    {"System.Runtime.Loader.*", .call = TM_CALL_WORK},
    {"System.Runtime.EH.*", .call = TM_CALL_WORK},
    {"System.Reflection.Emit.*", .call = TM_CALL_WORK},
    {"System.Reflection.Runtime*", .call = TM_CALL_WORK},
    {"System.Reflection.CustomAttribute.*", .call = TM_CALL_WORK},
    {"System.RuntimeType*", .call = TM_CALL_WORK},
    {"System.RuntimeMethodHandle.*", .call = TM_CALL_WORK},
    {"System.ModuleHandle.*", .call = TM_CALL_WORK},
    {"System.Signature.*", .call = TM_CALL_WORK},
    {"System.Diagnostics.StackTrace.*", .call = TM_CALL_WORK},
    {"System.Diagnostics.StackFrameHelper.*", .call = TM_CALL_WORK},
    {"System.Diagnostics.Tracing.*", .call = TM_CALL_WORK},
    /* Memory and text */
    {"System.Buffer.*", .call = TM_CALL_WORK},
    {"System.SpanHelpers.*", .call = TM_CALL_WORK},
    {"System.Globalization.*", .call = TM_CALL_WORK},
    {"Interop+Globalization.*", .call = TM_CALL_WORK},
    /* Images and numbers */
    {"System.Drawing.*", .call = TM_CALL_WORK},
    {"SkiaSharp.*", .call = TM_CALL_WORK},
    {"ImageMagick.*", .call = TM_CALL_WORK},
    {"NetVips.*", .call = TM_CALL_WORK},
    {"OpenCvSharp.Cv2.*", .call = TM_CALL_WORK},
    {"Microsoft.ML.*", .call = TM_CALL_WORK},
    {"TorchSharp.*", .call = TM_CALL_WORK},
    {"MathNet.Numerics.Providers.*", .call = TM_CALL_WORK},
    /* System calls that never block */
    {"System.Net.Sockets.SocketAsyncContext.*Async", .call = TM_CALL_WORK},
    {"System.Net.Sockets.SocketAsyncContext+*Operation.*", .call = TM_CALL_WORK},
    {"System.Net.Sockets.SocketAsyncEventArgs.*", .call = TM_CALL_WORK},
    {"Microsoft.AspNetCore.Server.Kestrel.Transport.Sockets.*", .call = TM_CALL_WORK},
    {"Interop+Kernel32.*ReleaseSemaphore*", .call = TM_CALL_WORK},
    {"Interop+Kernel32.*SetEvent*", .call = TM_CALL_WORK},
    {"Interop+Kernel32.*PostQueuedCompletionStatus*", .call = TM_CALL_WORK},
    /* Files, sockets and pipes, where no row above says more */
    {SOCKETS "*", .call = TM_CALL_IO},
    {"Interop+Winsock.*", .call = TM_CALL_IO},
    {"System.IO.RandomAccess.*", .call = TM_CALL_IO},
    {"System.IO.Strategies.*", .call = TM_CALL_IO},
    {"System.IO.FileStream.*", .call = TM_CALL_IO},
    {"System.IO.Pipes.*", .call = TM_CALL_IO},
    {"System.ConsolePal*", .call = TM_CALL_IO},
    {UNIX "*Read*", .call = TM_CALL_IO},
    {UNIX "*Write*", .call = TM_CALL_IO},
    {UNIX "*Receive*", .call = TM_CALL_IO},
    {UNIX "*Send*", .call = TM_CALL_IO},
    {UNIX "*Accept*", .call = TM_CALL_IO},
    {UNIX "*Connect*", .call = TM_CALL_IO},
    {UNIX "*Open*", .call = TM_CALL_IO},
    {UNIX "*FLock*", .call = TM_CALL_IO},
    {WINDOWS "*ReadFile*", .call = TM_CALL_IO},
    {WINDOWS "*WriteFile*", .call = TM_CALL_IO},
    /* Stubs and wrappers */
    {"Interop+*", .call = TM_CALL_WRAPPER},
    {"Interop.*", .call = TM_CALL_WRAPPER},
    {"dynamicClass.IL_STUB_PInvoke*", .call = TM_CALL_WRAPPER},
    {"ILStubClass.IL_STUB_PInvoke*", .call = TM_CALL_WRAPPER},
    {"System.Runtime.InteropServices.SafeHandle.*", .call = TM_CALL_WRAPPER},
    {"System.StubHelpers.*", .call = TM_CALL_WRAPPER},
    {THREADING "Thread.PollGC*", .call = TM_CALL_WRAPPER, .role = TM_ROLE_GC_POLL},
    {THREADING "Thread.<PollGC>*", .call = TM_CALL_WRAPPER, .role = TM_ROLE_GC_POLL},
    /* Where ASP.NET Core passes a request on */
    {"Microsoft.AspNetCore.*Middleware*", .role = TM_ROLE_PIPELINE},
    {"Microsoft.AspNetCore.Mvc.Infrastructure.*", .role = TM_ROLE_PIPELINE},
    {"Microsoft.Extensions.Internal.ObjectMethodExecutor.Execute*", .role = TM_ROLE_PIPELINE},
    /* Where the threading code runs work items, tasks and callbacks */
    {THREADING "ThreadPoolWorkQueue.Dispatch", .role = TM_ROLE_POOL_WORK, .thread = TM_POOL_THREAD_NAME},
    {THREADING "ThreadPoolWorkQueue*", .call = TM_CALL_DISPATCH},
    {THREADING "PortableThreadPool+WorkerThread.WorkerDoWork", .call = TM_CALL_DISPATCH},
    {THREADING "ExecutionContext.Run*", .call = TM_CALL_DISPATCH},
    {THREADING "Tasks.Task*.Execute*", .call = TM_CALL_DISPATCH},
    {THREADING "Tasks.Task.RunContinuations", .call = TM_CALL_DISPATCH},
    {THREADING "*IOCompletionCallback*", .call = TM_CALL_DISPATCH},
    /* The rest of the threading code, which each release of the runtime rearranges */
    {THREADING "*", .call = TM_CALL_THREADING},
    /* What else lies between the program and an event that it caused */
    {THREADING "Monitor.*Enter*", .role = TM_ROLE_PLUMBING},
    {THREADING "SemaphoreSlim.Wait*", .role = TM_ROLE_PLUMBING},
    {THREADING "Tasks.Task.*Wait*", .role = TM_ROLE_PLUMBING},
    {THREADING "Tasks.Task`1*Result*", .role = TM_ROLE_PLUMBING},
    {"System.Runtime.CompilerServices.TaskAwaiter*", .role = TM_ROLE_PLUMBING},
    {"System.Runtime.EH.*", .role = TM_ROLE_PLUMBING},
    {"System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw", .role = TM_ROLE_PLUMBING},
    {"System.ThrowHelper.*", .role = TM_ROLE_PLUMBING},
    {"System.GC.*Collect*", .role = TM_ROLE_PLUMBING},
    /* Asynchronous methods, and the logging of their awaits */
    {COMPILER "*+*StateMachineBox*.MoveNext", .async = TM_ASYNC_RESUMER},
    {COMPILER "*+*StateMachineBox*.Execute*", .async = TM_ASYNC_RESUMER},
    {COMPILER "AsyncHelpers+RuntimeAsyncTask*.*DispatchContinuations", .async = TM_ASYNC_RESUMER},
    {THREADING "ThreadPoolWorkQueue.Dispatch*", .async = TM_ASYNC_RESUMER},
    {THREADING "Tasks.Task.RunContinuations", .async = TM_ASYNC_RESUMER},
    {THREADING "Tasks.*AwaitTaskContinuation.*", .async = TM_ASYNC_RESUMER},
    {THREADING "Tasks.Task.ExecuteWithThreadLocal", .async = TM_ASYNC_RESUMER},
    {THREADING "PortableThreadPool+WorkerThread.WorkerThreadStart", .async = TM_ASYNC_POOL_LOOP},
    {COMPILER "*Async*MethodBuilder*", .async = TM_ASYNC_MACHINERY},
    {COMPILER "*Awaiter*", .async = TM_ASYNC_MACHINERY},
    {COMPILER "AsyncHelpers*", .async = TM_ASYNC_MACHINERY},
    {COMPILER "AsyncProfiler*", .async = TM_ASYNC_MACHINERY},
    {THREADING "ExecutionContext.Run*", .async = TM_ASYNC_MACHINERY},
    {THREADING "Tasks.Task*.InnerInvoke", .async = TM_ASYNC_MACHINERY},
    {THREADING "Tasks.Task+<>c.*", .async = TM_ASYNC_MACHINERY},
    {THREADING "Tasks.Task.InternalWait*", .async = TM_ASYNC_TASK_WAIT},
    {THREADING "Tasks.TplEventSource.*", .async = TM_ASYNC_LOGGING},
    {THREADING "Tasks.Task.FireTaskScheduledIfNeeded", .async = TM_ASYNC_LOGGING},
    {THREADING "Tasks.TaskScheduler.InternalQueueTask", .async = TM_ASYNC_LOGGING},
    {THREADING "Tasks.Task.ScheduleAndStart", .async = TM_ASYNC_LOGGING},
    {"System.Diagnostics.Tracing.*", .async = TM_ASYNC_LOGGING},
    {"Microsoft.AspNetCore.Hosting.HostingEventSource.*", .async = TM_ASYNC_LOGGING},
    {"Microsoft.AspNetCore.Hosting.HostingApplicationDiagnostics.*", .async = TM_ASYNC_LOGGING},
    {"Microsoft.AspNetCore.Hosting.HostingApplication.CreateContext", .async = TM_ASYNC_LOGGING},
    {"System.Net.Http.HttpTelemetry.*", .async = TM_ASYNC_LOGGING},
    {"System.Net.Http.HttpClient.StartSend", .async = TM_ASYNC_LOGGING},
    {"System.Net.Http.*", .async = TM_ASYNC_HTTP_CLIENT},
    /* The program's own listeners */
    {TRACING "EventListener.*", .recorder = TM_RECORDER_ROLE_LISTENER},
    {TRACING "EventSource.*ToAllListeners", .recorder = TM_RECORDER_ROLE_LISTENER},
    {TRACING "EventPipeEventDispatcher.*", .recorder = TM_RECORDER_ROLE_LISTENER},
    {THREADING "Tasks.Task.RunContinuations", .recorder = TM_RECORDER_ROLE_RESUMER},
    /* Turning providers on and off. An EventSource is constructed whether or not it is recorded. */
    {TRACING "EventPipeEventProvider.*Callback", .recorder = TM_RECORDER_ROLE_SET_UP},
    {TRACING "EventProvider*.*Callback*", .recorder = TM_RECORDER_ROLE_SET_UP},
    {TRACING "EtwEventProvider.Callback", .recorder = TM_RECORDER_ROLE_SET_UP},
    {TRACING "EventSource.DoCommand", .recorder = TM_RECORDER_ROLE_SET_UP},
    {TRACING "EventSource.SendCommand", .recorder = TM_RECORDER_ROLE_SET_UP},
    /* Writing events, and the bridges from spans, logs, meters and tasks */
    {TRACING "EventSource.Write*", .recorder = TM_RECORDER_ROLE_WRITING},
    {TRACING "EventSource.SetCurrentThreadActivityId", .recorder = TM_RECORDER_ROLE_WRITING},
    {TRACING "EventProvider.WriteEvent*", .recorder = TM_RECORDER_ROLE_WRITING},
    {TRACING "EventPipeEventProvider.*EventWrite*", .recorder = TM_RECORDER_ROLE_WRITING},
    {TRACING "EventPipeInternal.*WriteEventData*", .recorder = TM_RECORDER_ROLE_WRITING},
    {TRACING "ActivityTracker.On*", .recorder = TM_RECORDER_ROLE_WRITING},
    {TRACING "ActivityTracker.ActivityChanging", .recorder = TM_RECORDER_ROLE_WRITING},
    {TRACING "NativeRuntimeEventSource.*Log*", .recorder = TM_RECORDER_ROLE_WRITING},
    {"System.Diagnostics.Dses*", .recorder = TM_RECORDER_ROLE_WRITING},
    {"System.Diagnostics.DiagnosticSourceEventSource+*", .recorder = TM_RECORDER_ROLE_WRITING},
    {"System.Diagnostics.Metrics.AggregationManager*", .recorder = TM_RECORDER_ROLE_WRITING},
    {"Microsoft.Extensions.Logging.EventSource.EventSourceLogger.Log*", .recorder = TM_RECORDER_ROLE_WRITING},
    {THREADING "Tasks.TplEventSource.T*", .recorder = TM_RECORDER_ROLE_WRITING},
    {COMPILER "TaskAwaiter.OutputWaitEtwEvents", .recorder = TM_RECORDER_ROLE_WRITING},
    {COMPILER "*.CreateDebugFinalizableAsyncStateMachineBox", .recorder = TM_RECORDER_ROLE_WRITING},
    {COMPILER "AsyncProfiler+EventBuffer*", .recorder = TM_RECORDER_ROLE_WRITING},
    {TRACING "CounterGroup.OnTimer", .recorder = TM_RECORDER_ROLE_THREAD},
    /* EventPipe's native code, where the runtime has symbols */
    {"ep_write_event*", .recorder = TM_RECORDER_ROLE_WRITING},
    {"ep_buffer_manager_write_event", .recorder = TM_RECORDER_ROLE_WRITING},
    {"EventPipeWriteEvent*", .recorder = TM_RECORDER_ROLE_WRITING},
    {"EventPipeInternal_WriteEventData", .recorder = TM_RECORDER_ROLE_WRITING},
    {"sampling_thread", .recorder = TM_RECORDER_ROLE_THREAD},
    {"streaming_thread", .recorder = TM_RECORDER_ROLE_THREAD},
    {"ep_sample_profiler_*", .recorder = TM_RECORDER_ROLE_THREAD},
    {"ep_session_write_all_buffers_to_file", .recorder = TM_RECORDER_ROLE_THREAD},
    {"ep_disable", .recorder = TM_RECORDER_ROLE_THREAD},
    {"ds_ipc_stream_factory_*", .recorder = TM_RECORDER_ROLE_THREAD},
    /* The starts of other threads */
    {THREADING "_ThreadPoolWaitCallback.PerformWaitCallback", .thread = TM_POOL_THREAD_NAME},
    {"System.GC.RunFinalizers", .thread = ".NET Finalizer"},
    {"Microsoft.Extensions.Logging.Console.*.ProcessLogQueue", .thread = "Console logger"},
    {"*.Main", .thread = "main"},
    {"*.<Main>", .thread = "main"},
    {"*.<Main>$", .thread = "main"},
};

/* A name is held only against the rows that agree with it in a few letters. These places tell the namespaces and the
 * classes of the table apart. */
static const size_t telling_places[] = {0, 2, 7, 10, 17, 21};
enum { LETTER_GROUPS = 32, ROW_WORDS = (TM_COUNT(rows) + 63) / 64 };

struct row_set {
    uint64_t bits[ROW_WORDS];
};

/* Made once from `rows`, and constant from then on. */
static struct row_set rows_allowing[TM_COUNT(telling_places)][LETTER_GROUPS];

static unsigned letter_group(const void *text, size_t size, size_t place)
{
    return place < size ? ((const uint8_t *)text)[place] % LETTER_GROUPS : 0;
}

static void index_row(size_t row)
{
    const char *pattern = rows[row].pattern;
    size_t literal_size = strcspn(pattern, "*");
    for (size_t i = 0; i < TM_COUNT(telling_places); i++) {
        bool allows_any = pattern[literal_size] == '*' && telling_places[i] >= literal_size;
        unsigned first = allows_any ? 0 : letter_group(pattern, literal_size, telling_places[i]);
        unsigned last = allows_any ? LETTER_GROUPS - 1 : first;
        for (unsigned group = first; group <= last; group++)
            rows_allowing[i][group].bits[row / 64] |= UINT64_C(1) << row % 64;
    }
}

static void index_rows(void)
{
    for (size_t row = 0; row < TM_COUNT(rows); row++)
        index_row(row);
}

/* Has every row that fits the name, and some that do not. */
static struct row_set candidates_for(struct tm_span name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_rows);
    struct row_set candidates;
    memset(&candidates, 0xFF, sizeof candidates);
    for (size_t i = 0; i < TM_COUNT(telling_places); i++) {
        const struct row_set *allowing = &rows_allowing[i][letter_group(name.data, name.size, telling_places[i])];
        for (size_t word = 0; word < ROW_WORDS; word++)
            candidates.bits[word] &= allowing->bits[word];
    }
    return candidates;
}

/* Takes the first row out of the set. NULL if it is empty. */
static const struct row *take_first(struct row_set *set)
{
    for (size_t word = 0; word < ROW_WORDS; word++) {
        uint64_t bits = set->bits[word];
        if (bits) {
            set->bits[word] &= bits - 1;
            return &rows[word * 64 + (size_t)__builtin_ctzll(bits)];
        }
    }
    return NULL;
}

struct tm_known_frame tm_known_frame(const char *name)
{
    struct tm_span bare = tm_bare_name(name);
    struct tm_known_frame known = {0};
    struct row_set candidates = candidates_for(bare);
    for (const struct row *row; (row = take_first(&candidates));) {
        if (!tm_name_fits(row->pattern, bare))
            continue;
        if (!known.call)
            known.call = row->call;
        if (!known.role)
            known.role = row->role;
        if (!known.async)
            known.async = row->async;
        if (!known.thread)
            known.thread = row->thread;
    }
    return known;
}

enum tm_recorder_role tm_recorder_role(const char *name)
{
    struct tm_span bare = tm_bare_name(name);
    struct row_set candidates = candidates_for(bare);
    for (const struct row *row; (row = take_first(&candidates));)
        if (row->recorder && tm_name_fits(row->pattern, bare))
            return row->recorder;
    return TM_RECORDER_ROLE_NONE;
}
